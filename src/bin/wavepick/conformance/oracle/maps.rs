//! The row map, the token map and the page table: what their entries stand for.

use wavepick::{NONE, Status};

use crate::conformance::case::Pages;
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

/// Replaces a row's indices by their places, and gives its status.
pub(super) fn to_places(pages: &Pages, row: usize, sequence: usize, indices: &mut [u32]) -> Status {
    let Pages { entries, shape, page_size, page_count, map } = pages;
    let own = map.as_ref().map_or(sequence, |map| map[row] as usize);
    let width = if own < shape.rows { shape.columns } else { 0 };
    let entries = (0..width).map(|page| entries[shape.offset + own * shape.stride + page] as usize);
    let each_token = entries.flat_map(|entry| {
        (0..*page_size)
            .map(move |at| (entry < *page_count).then(|| (entry * page_size + at) as u32))
    });
    let longest = indices.iter().filter(|&&index| index != NONE).max().map_or(0, |&last| last + 1);
    let (places, mut status) = (Vec::from_iter(each_token.take(longest as usize)), Status::OK);
    for index in indices.iter_mut().filter(|index| **index != NONE) {
        *index = places.get(*index as usize).copied().flatten().unwrap_or(NONE);
        if *index == NONE {
            status = Status::BAD_MAP;
        }
    }
    status
}
