//! Runs a case through prepare, bind and record, as an engine would, in buffers laid out to
//! catch a stray access: guard bytes around every output, stale scratch, and logits at the end.

use std::ops::Range;

use super::case::{Answer, Case, Operation};
use crate::wgpu31::{Bound, Context, SampleBuffers, TopKBuffers, wgpu};
use crate::{Result, SamplerOptions, Sampling, TopK};

const GUARD: u8 = 0xA5;

/// An answer, or what went wrong beside it.
type Verdict = std::result::Result<Answer, String>;

/// A buffer's first contents, built up range by range.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
}

impl Image {
    /// Ranges start off the binding alignment, so that binding from below is tried too.
    fn push(&mut self, contents: &[u8]) -> Range<u64> {
        self.bytes.resize(self.bytes.len().next_multiple_of(16) + 272, GUARD);
        let start = self.bytes.len() as u64;
        self.bytes.extend_from_slice(contents);
        start..self.bytes.len() as u64
    }
}

/// A case's buffers. The outputs and scratch share one, and with `pooled` the inputs do too.
struct Memory<'a> {
    context: &'a Context,
    before: Vec<u8>,
    written: wgpu::Buffer,
    read: wgpu::Buffer,
    outputs: Vec<Range<u64>>,
    scratch: Range<u64>,
    starts: Range<u64>,
    lengths: Range<u64>,
    logits: Range<u64>,
}

impl<'a> Memory<'a> {
    fn new(
        context: &'a Context,
        case: &Case,
        pooled: bool,
        output_bytes: &[usize],
        scratch_bytes: u64,
    ) -> Result<Self> {
        let (mut written, mut separate) = (Image::default(), Image::default());
        let outputs = output_bytes.iter().map(|&bytes| written.push(&vec![GUARD; bytes])).collect();
        let scratch = written.push(&vec![0xFF; scratch_bytes as usize]);
        written.push(&[]);
        let inputs = if pooled { &mut written } else { &mut separate };
        let [starts, lengths] = [&case.starts, &case.lengths]
            .map(|list| inputs.push(bytemuck::cast_slice(list.as_deref().unwrap_or_default())));
        let logits = inputs.push(&case.matrix.bytes());

        let buffer = context.upload(&written.bytes)?;
        let read = if pooled { buffer.clone() } else { context.upload(&separate.bytes)? };
        let before = written.bytes;
        Ok(Self {
            context,
            before,
            written: buffer,
            read,
            outputs,
            scratch,
            starts,
            lengths,
            logits,
        })
    }

    fn input(&self, range: &Range<u64>) -> wgpu::BufferSlice<'_> {
        self.read.slice(range.clone())
    }

    fn output(&self, which: usize) -> wgpu::BufferSlice<'_> {
        self.written.slice(self.outputs[which].clone())
    }

    fn scratch(&self) -> wgpu::BufferSlice<'_> {
        self.written.slice(self.scratch.clone())
    }

    /// Runs the work, and says what is wrong with the bytes that it left, if anything.
    fn run(&self, case: &Case, bound: &Bound, repeats: u32) -> Result<Option<String>> {
        let context = self.context;
        for lengths in case.device.earlier_lengths.iter().chain(&case.lengths) {
            context.write(&self.read, self.lengths.start, bytemuck::cast_slice(lengths))?;
            context.submit(|encoder| bound.record(encoder))?;
        }
        let all_outputs = self.written.slice(..self.scratch.start);
        let mut first_run = None;
        for repeat in 0..repeats.max(1) {
            context.write(&self.written, 0, &self.before[..self.scratch.start as usize])?;
            context.submit(|encoder| bound.record(encoder))?;
            let outputs: Vec<u8> = context.read(all_outputs)?;
            if *first_run.get_or_insert_with(|| outputs.clone()) != outputs {
                return Ok(Some(format!("run {} gave other bytes than the first", repeat + 1)));
            }
        }

        let mut after: Vec<u8> = context.read(self.written.slice(..self.before.len() as u64))?;
        for range in self.outputs.iter().chain([&self.scratch]) {
            let range = range.start as usize..range.end as usize;
            after[range.clone()].copy_from_slice(&self.before[range]);
        }
        Ok((after != self.before).then(|| "bytes outside the outputs and scratch changed".into()))
    }
}

pub(super) fn run(context: &Context, case: &Case, pooled: bool, repeats: u32) -> Result<Verdict> {
    let mut context = context.clone();
    context.binding_limit = case.device.binding_limit.unwrap_or(context.binding_limit);
    match &case.operation {
        Operation::TopK(options) => top_k(&context, case, options, pooled, repeats),
        Operation::Sample(requests, options) => {
            sample(&context, case, requests, options, pooled, repeats)
        }
    }
}

fn top_k(
    context: &Context,
    case: &Case,
    options: &TopK,
    pooled: bool,
    repeats: u32,
) -> Result<Verdict> {
    let (element, shape) = (case.matrix.element, case.matrix.shape);
    let prepared =
        context.prepare_top_k(element, case.device.prepared_for.unwrap_or(shape), options)?;
    let slots = shape.rows * options.k;
    let value_bytes = if options.values { slots * element.bytes() } else { 0 };
    let sizes = [4 * slots, value_bytes, options.log_sum_exp.map_or(0, |_| 8 * shape.rows)];
    let memory = Memory::new(context, case, pooled, &sizes, prepared.scratch_bytes())?;

    let mut buffers = TopKBuffers::new(memory.input(&memory.logits), shape, memory.output(0))
        .scratch(memory.scratch());
    if options.values {
        buffers = buffers.values(memory.output(1));
    }
    if options.log_sum_exp.is_some() {
        buffers = buffers.log_sum_exp(memory.output(2));
    }
    if case.starts.is_some() {
        buffers = buffers.starts(memory.input(&memory.starts));
    }
    if case.lengths.is_some() {
        let (lengths, each) = (memory.input(&memory.lengths), case.sequences);
        buffers = buffers.sequence_lengths(lengths, each.rows_each, each.compression);
    }
    if let Some(fault) = memory.run(case, &prepared.bind(&buffers)?, repeats)? {
        return Ok(Err(fault));
    }
    Ok(Ok(Answer {
        indices: context.read(memory.output(0))?,
        values: match element.bytes() {
            4 => context.read(memory.output(1))?,
            _ => context.read::<u16>(memory.output(1))?.into_iter().map(u32::from).collect(),
        },
        log_sum_exp: context.read(memory.output(2))?,
        ..Answer::default()
    }))
}

fn sample(
    context: &Context,
    case: &Case,
    requests: &[Sampling],
    options: &SamplerOptions,
    pooled: bool,
    repeats: u32,
) -> Result<Verdict> {
    let (element, shape) = (case.matrix.element, case.matrix.shape);
    let sampler =
        context.prepare_sampler(element, case.device.prepared_for.unwrap_or(shape), options)?;
    requests.iter().try_for_each(Sampling::validate)?;
    let slots = context.slots_for(requests)?;
    for &(slot, word, value) in &case.device.garbage {
        slots.write_bytes(slot, 4 * word as usize, &value.to_le_bytes())?;
    }
    let result_bytes = sampler.result_bytes() as usize;
    let memory = Memory::new(context, case, pooled, &[result_bytes], sampler.scratch_bytes())?;

    let buffers = SampleBuffers::new(memory.input(&memory.logits), shape, &slots, memory.output(0));
    if let Some(fault) =
        memory.run(case, &sampler.bind(&buffers.scratch(memory.scratch()))?, repeats)?
    {
        return Ok(Err(fault));
    }
    Ok(Ok(Answer { draws: sampler.read_draws(memory.output(0), shape.rows)?, ..Answer::default() }))
}
