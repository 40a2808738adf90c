//! The row map and the token map: the whole row that they stand for.

use crate::conformance::matrix::Matrix;
use crate::conformance::script::Script;

/// A logit for each token of the vocabulary, or `None` if a map is bad.
pub(super) fn row(matrix: &Matrix, script: &Script, row: usize) -> Option<Vec<f32>> {
    let source = script.row_map.as_ref().map_or(row, |map| map[row] as usize);
    let words = (source < matrix.shape.rows).then(|| matrix.row_words(source))?;
    let logits = words.iter().map(|&word| matrix.decode(word));
    let Some((map, vocabulary)) = &script.token_map else { return Some(logits.collect()) };
    let mut whole = vec![f32::NEG_INFINITY; *vocabulary];
    for (&token, logit) in map.iter().zip(logits) {
        match (whole.get_mut(token as usize)?, logit) {
            (_, f32::NEG_INFINITY) => {}
            (own @ &mut f32::NEG_INFINITY, _) => *own = logit,
            _ => return None,
        }
    }
    Some(whole)
}
