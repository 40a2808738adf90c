//! One buffer with all of a call's ranges in it, placed at random and now and then wrongly.
//!
//! A call that binds runs twice, with other garbage around its inputs and in its scratch. A stray
//! write then changes the garbage, and a stray read that matters changes the outputs.

use std::ops::Range;

use fastrand::Rng;
use wavepick::{Error, NONE, Result, Shape};

use crate::rig::{BufferSlice, Rig, gpu::Bound};

const MOST_RANGE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Input,
    /// An input that is most often a tree's.
    Parents,
    Output,
    Scratch,
}

pub struct Pool {
    pub rng: Rng,
    /// Whether each output may come in another order from run to run.
    pub is_unordered: bool,
    /// Whether the outputs may hold anything.
    pub is_undefined: bool,
    /// An input that holds these words, and no garbage.
    pub given: Option<(usize, Vec<u32>)>,
    ranges: Vec<(Use, Range<u64>)>,
    end: u64,
}

impl Pool {
    pub fn new(seed: u64) -> Self {
        let (rng, ranges) = (Rng::with_seed(seed), Vec::new());
        Self { rng, is_unordered: false, is_undefined: false, given: None, ranges, end: 64 }
    }

    pub fn rarely(&mut self) -> bool {
        self.rng.usize(..40) == 0
    }

    /// Mostly up to `most`, with every order of magnitude as likely.
    pub fn size(&mut self, most: usize) -> usize {
        if self.rarely() {
            let wild = [0, most + 1, 1 << 31, u32::MAX as usize, usize::MAX / 2, usize::MAX];
            return self.rng.choice(wild).unwrap();
        }
        let ceiling = most >> self.rng.u32(..=most.ilog2()).saturating_sub(most.ilog2() / 2);
        if self.rng.usize(..6) == 0 { most } else { self.rng.usize(1..=ceiling) }
    }

    /// A matrix with any stride and offset, and the elements that it spans.
    pub fn matrix(&mut self, rows: usize, columns: usize) -> (Shape, u64) {
        let stride = match self.rng.usize(..4) {
            0 => self.size(columns.clamp(1, 1 << 16)),
            1 => columns.saturating_add(self.size(9)),
            _ => columns,
        };
        let offset = if self.rng.bool() { 0 } else { self.size(70) };
        let last_row = rows.saturating_sub(1).saturating_mul(stride).saturating_add(offset);
        let shape = Shape::new(rows, columns).with_stride(stride).with_offset(offset);
        (shape, last_row.saturating_add(columns) as u64)
    }

    /// Places a range for `count` items of `unit` bytes, and returns its number.
    pub fn place(&mut self, usage: Use, count: u64, unit: u64) -> usize {
        let mut bytes = count.saturating_mul(unit).min(MOST_RANGE_BYTES);
        let mut start = (self.end + self.rng.u64(..300)).next_multiple_of(unit);
        match self.rng.usize(..100) {
            0 => start += self.rng.u64(1..16),
            1 => start = (self.end - self.rng.u64(1..64)) / unit * unit,
            2 | 3 => bytes = bytes.saturating_sub(self.rng.u64(1..=unit)),
            _ => {}
        }
        self.ranges.push((usage, start..start + bytes));
        self.end = self.end.max(start + bytes);
        self.ranges.len() - 1
    }

    /// Says whether the call was accepted. `bind` gets a slice for each range.
    pub fn try_call(&mut self, rig: &Rig, bind: impl Fn(&[BufferSlice]) -> Result<Bound>) -> bool {
        let bytes = self.end.next_multiple_of(4) + 256 * self.rng.u64(..2);
        let buffer = rig.context.create_buffer(bytes).unwrap();
        let slices: Vec<_> =
            self.ranges.iter().map(|(_, range)| buffer.slice(range.clone())).collect();
        let (contents, mut first_outputs) = (self.garbage(bytes as usize), None);
        for guard in [0x7E, 0xFF] {
            let bound = match bind(&slices) {
                Ok(bound) => bound,
                Err(error @ Error::Device { .. }) => panic!("validation missed this: {error}"),
                Err(_) => return false,
            };
            let mut before = vec![guard; bytes as usize];
            for range in [Use::Input, Use::Parents, Use::Output]
                .into_iter()
                .flat_map(|own| self.used_as(own))
            {
                before[range.clone()].copy_from_slice(&contents[range]);
            }
            rig.context.write(buffer.slice(..), &before).unwrap();
            rig.context.run(std::slice::from_ref(&bound)).unwrap();
            let mut after: Vec<u8> = rig.context.read(buffer.slice(..)).unwrap();

            self.used_as(Use::Scratch)
                .for_each(|range| after[range.clone()].copy_from_slice(&before[range]));
            let mut outputs: Vec<_> =
                self.used_as(Use::Output).map(|range| after[range].to_vec()).collect();
            if self.is_unordered {
                outputs.iter_mut().for_each(|output| output.as_chunks_mut::<2>().0.sort_unstable());
            }
            self.used_as(Use::Output)
                .for_each(|range| after[range.clone()].copy_from_slice(&before[range]));
            assert!(after == before, "a write outside the outputs: {:?}", self.ranges);
            let first = first_outputs.get_or_insert_with(|| outputs.clone());
            assert!(
                *first == outputs || self.is_undefined,
                "a read outside the inputs: {:?}",
                self.ranges
            );
        }
        true
    }

    fn used_as(&self, usage: Use) -> impl Iterator<Item = Range<usize>> {
        let ranges = self.ranges.iter().filter(move |(own, _)| *own == usage);
        ranges.map(|(_, range)| range.start as usize..range.end as usize)
    }

    /// Each input gets a kind of its own, so that maps and lengths are often nearly right.
    fn garbage(&mut self, bytes: usize) -> Vec<u8> {
        let mut words = vec![0xA5A5_A5A5_u32; bytes / 4];
        let inputs = self.used_as(Use::Input).map(|range| (range, false));
        let inputs =
            Vec::from_iter(inputs.chain(self.used_as(Use::Parents).map(|range| (range, true))));
        for (range, is_tree) in inputs {
            let (kind, rng) = (if is_tree { 6 } else { self.rng.usize(..6) }, &mut self.rng);
            for word in &mut words[range.start / 4..range.end.div_ceil(4)] {
                let edges = [NONE, NONE - 1, 0, 1 << 31, !(1 << 31), 0x7F80_0000, 0xFF80_0000];
                *word = match if rng.u8(..) < 8 { rng.usize(..6) } else { kind } {
                    0 => rng.u32(..),
                    1 => rng.choice(edges).unwrap(),
                    2 => (8.0 * rng.f32() - 4.0).to_bits(),
                    3 => rng.u32(..30_000),
                    6 => rng.choice([NONE, NONE, 0]).unwrap(),
                    _ => rng.u32(..4),
                };
            }
        }
        if let Some((number, given)) = &self.given {
            let Range { start, end } = self.ranges[*number].1;
            let places = words[start as usize / 4..end as usize / 4].iter_mut();
            places.zip(given).for_each(|(word, own)| *word = *own);
        }
        bytemuck::cast_slice(&words).to_vec()
    }
}
