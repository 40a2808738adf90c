//! What the sampler's cases are built from.

use wavepick::probe::MAX_BEST;

use super::*;

/// Wide enough that a row without a small top-k takes the sampler's other routes.
const PAST_SMALL_K: usize = 300;

/// Takes a way to make a case, and makes it for each path.
pub(super) type EveryPath<'a> = &'a mut dyn FnMut(&dyn Fn() -> Case);

/// Runs a case as it is, and with −inf appended to take the other routes, short and long.
///
/// A case that needs one of the optional stages is prepared for them all and for a common width,
/// to share its kernels.
pub(super) fn on_every_path(make: &dyn Fn() -> Case, sink: Sink) {
    let make = || make().with(|script| share_stages(&mut script.options));
    let case = make();
    let is_staged = matches!(&case.operation, Operation::Sample(script) if script.options.masks);
    sink(if is_staged { case.prepared_for(1, SHORT) } else { case });
    for columns in [SHORT, LONG] {
        let case = make();
        let (name, matrix) =
            (format!("{}, prepared for {columns}", case.name), widened(&case.matrix));
        sink(Case { name, matrix, ..case }.prepared_for(1, columns));
    }
}

pub(super) fn share_stages(options: &mut SamplerOptions) {
    let SamplerOptions { slot_map, masks, bias_and_penalties, log_probs, verify, .. } = *options;
    if slot_map || masks || bias_and_penalties || log_probs.is_some() || verify {
        let all = options.clone().slot_map(true).masks(true).bias_and_penalties(true);
        *options = all.log_probs(MAX_BEST);
    }
}

fn widened(matrix: &Matrix) -> Matrix {
    let Shape { rows, columns, .. } = matrix.shape;
    if columns >= PAST_SMALL_K {
        return matrix.clone();
    }
    let mut words = vec![worst_bits(matrix.element, false); rows * PAST_SMALL_K];
    for (row, room) in words.chunks_mut(PAST_SMALL_K).enumerate() {
        room[..columns].copy_from_slice(matrix.row_words(row));
    }
    Matrix { element: matrix.element, words, shape: Shape::new(rows, PAST_SMALL_K) }
}

pub(super) fn at(temperature: f32) -> Sampling {
    Sampling::new().temperature(temperature)
}

/// One row, drawn at the first `count` positions.
pub(super) fn draws(name: &str, values: &[f32], request: &Sampling, count: u32) -> Case {
    let requests = (0..count).map(|position| request.clone().position(position)).collect();
    Case::sample(name, Matrix::repeated(count as usize, values), requests)
}

pub(super) fn keeps(case: Case, kept: u32) -> Case {
    case.where_answer(move |answer| answer.draws.iter().all(|draw| draw.kept == Some(kept)))
}
