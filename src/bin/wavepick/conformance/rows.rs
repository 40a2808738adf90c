//! Seeded rows of the kinds that break selection and sampling.

use fastrand::Rng;
use wavepick::probe::CHUNK;
use wavepick::{ElementType, Shape};

use super::matrix::{Matrix, worst_bits};

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    Gaussian,
    Constant,
    SixValues,
    /// Equal in their top 22 bits.
    Clustered,
    Ascending,
    Descending,
    /// −inf, but for ten fewer places than k.
    Masked,
    /// NaN, but for a few numbers and infinities.
    MostlyNan,
    /// Subnormals, zeros, infinities and NaNs of both signs, and numbers of any size.
    AnyBits,
    /// The winners share a few strides, which defeats a cut guessed from strided maxima.
    Striped,
}

pub(super) const PATTERNS: [Pattern; 10] = {
    use Pattern::*;
    [
        Gaussian, Constant, SixValues, Clustered, Ascending, Descending, Masked, MostlyNan,
        AnyBits, Striped,
    ]
};

pub fn gaussian(rng: &mut Rng) -> f32 {
    (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (std::f32::consts::TAU * rng.f32()).cos()
}

pub(super) fn row(pattern: Pattern, columns: usize, k: usize, rng: &mut Rng) -> Vec<f32> {
    const ODD: [f32; 8] = [0.0, 1e-45, 1e-40, 6e-8, 6e-6, f32::MAX, f32::INFINITY, f32::NAN];
    let value = |column: usize| match pattern {
        Pattern::Gaussian => 3.0 * gaussian(rng),
        Pattern::Constant => -1.5,
        Pattern::SixValues => f32::from(rng.u8(..6)) - 3.0,
        Pattern::Clustered => f32::from_bits(0x4020_0000 | rng.u32(..1 << 10)),
        Pattern::Ascending => column as f32 / 256.0 - 20.0,
        Pattern::Descending => 20.0 - column as f32 / 256.0,
        Pattern::Masked => f32::NEG_INFINITY,
        Pattern::MostlyNan if rng.usize(..columns) >= k / 2 + 2 => f32::NAN,
        Pattern::MostlyNan => [gaussian(rng), f32::NEG_INFINITY][rng.usize(..2)],
        Pattern::AnyBits if rng.u8(..8) > 0 => f32::from_bits(rng.u32(..)),
        Pattern::AnyBits => ODD[rng.usize(..ODD.len())] * [1.0, -1.0][rng.usize(..2)],
        Pattern::Striped => rng.f32() + if column % 256 < 24 { 6.0 } else { 0.0 },
    };
    let mut row: Vec<f32> = (0..columns).map(value).collect();
    if matches!(pattern, Pattern::Masked) && columns > 0 {
        for _ in 0..k.saturating_sub(10).clamp(1, columns) {
            row[rng.usize(..columns)] = gaussian(rng);
        }
    }
    row
}

/// 55 runs, spread over the row, hold one value above all the others. Some have a peak on it too.
pub(super) fn level_runs(columns: usize, peaks: usize, rng: &mut Rng) -> Vec<f32> {
    let mut row: Vec<_> = (0..columns).map(|_| rng.f32()).collect();
    let mut runs: Vec<_> = row.chunks_exact_mut(CHUNK as usize).collect();
    rng.shuffle(&mut runs);
    for (place, run) in runs.into_iter().take(55).enumerate() {
        run.fill(5.0);
        if place < peaks {
            run[rng.usize(..run.len())] += rng.f32();
        }
    }
    row
}

/// A row for each pattern.
pub(super) fn matrix(
    element: ElementType,
    patterns: &[Pattern],
    columns: usize,
    k: usize,
    rng: &mut Rng,
) -> Matrix {
    let values: Vec<_> =
        patterns.iter().flat_map(|&pattern| row(pattern, columns, k, rng)).collect();
    Matrix::new(element, &values, Shape::new(patterns.len(), columns))
}

/// Moves the rows apart, with infinities of both signs between them, which win if they are read.
pub(super) fn spaced(dense: &Matrix, offset: usize, gap: usize) -> Matrix {
    let Shape { rows, columns, .. } = dense.shape;
    let shape = Shape::new(rows, columns).with_stride(columns + gap).with_offset(offset);
    let poison = |place: u64| worst_bits(dense.element, place.is_multiple_of(2));
    let mut words: Vec<u32> = (0..shape.extent()).map(poison).collect();
    for (row, values) in dense.words.chunks(columns.max(1)).enumerate() {
        words[offset + row * shape.stride..][..columns].copy_from_slice(values);
    }
    Matrix { element: dense.element, words, shape }
}
