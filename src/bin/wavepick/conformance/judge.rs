//! Whether an answer is right: as the oracle's, and as its case states.

use std::fmt::Debug;

use wavepick::{Candidate, Draw, NONE};

use super::answer::Answer;
use super::case::{Case, Operation};
use super::oracle;

impl Case {
    pub fn judge(&self, found: &Answer, expected: &Answer) -> Result<(), String> {
        if let (Some(error), false) = (&found.error, self.refused) {
            return Err(format!("refused: {error}"));
        }
        // The oracle knows only whole rows, so it has answers for shards that are at fault.
        if !(self.refused && self.split.is_some()) {
            self.compare(found, expected)?;
        }
        let in_order = self.operation.unordered_k().map(|k| in_index_order(found, k));
        match &self.statement {
            Some(holds) if !holds(in_order.as_ref().unwrap_or(found)) => {
                Err("the answer is not the one that the case states".into())
            }
            _ => Ok(()),
        }
    }

    fn compare(&self, found: &Answer, expected: &Answer) -> Result<(), String> {
        let in_order = self.operation.unordered_k().map(|k| in_index_order(found, k));
        let found = in_order.as_ref().unwrap_or(found);
        oracle::judge_floats(self, found)?;
        if !matches!(self.operation, Operation::Markov(_)) {
            compare("indices", &found.indices, &expected.indices, PartialEq::eq)?;
        }
        if matches!(self.operation, Operation::Score(..)) {
            let same = |a: &f32, b: &f32| (a.is_nan() && b.is_nan()) || is_close(*a, *b);
            compare("log_probs", &found.floats, &expected.floats, same)?;
        }
        if found.is_from_device {
            compare("statuses", &found.page_statuses, &expected.page_statuses, PartialEq::eq)?;
        }
        compare("values", &found.values, &expected.values, PartialEq::eq)?;
        compare("log_sum_exp", &found.log_sum_exp, &expected.log_sum_exp, |a, b| {
            let close = a.log_sum == b.log_sum || (a.log_sum - b.log_sum).abs() <= 1e-4;
            a.max.to_bits() == b.max.to_bits() && close
        })?;
        if let (Operation::Sample(script), false) = (&self.operation, self.refused) {
            let mut draws = found.draws.clone();
            for row in script.unpredictable_rows() {
                let in_range = |token: u32| (token as usize) < script.vocabulary(&self.matrix);
                if let Some(draw) =
                    draws.get_mut(row).filter(|draw| draw.token.is_none_or(in_range))
                {
                    draw.clone_from(&expected.draws[row]);
                }
            }
            compare("draws", &draws, &expected.draws, |a, b| {
                same_draw(a, b) && (a.kept == b.kept || !script.options.count_kept)
            })?;
            compare("accepted", &found.accepted, &expected.accepted, PartialEq::eq)?;
            compare("paths", &found.paths, &expected.paths, PartialEq::eq)?;
            compare("progress", &found.progress, &expected.progress, PartialEq::eq)?;
        }
        Ok(())
    }
}

/// Sorts each row's entries up to its first spare slot, so that one that is out of place stays so.
fn in_index_order(answer: &Answer, k: usize) -> Answer {
    let mut places = Vec::from_iter(0..answer.indices.len());
    for row in places.chunks_mut(k.max(1)) {
        let entries = row.iter().take_while(|&&place| answer.indices[place] != NONE).count();
        row[..entries].sort_unstable_by_key(|&place| answer.indices[place]);
    }
    let sorted = |all: &[u32]| places.iter().filter_map(|&place| all.get(place).copied()).collect();
    Answer { indices: sorted(&answer.indices), values: sorted(&answer.values), ..answer.clone() }
}

fn is_close(a: f32, b: f32) -> bool {
    a == b || (a - b).abs() <= 1e-4 + 1e-6 * a.abs().min(b.abs())
}

/// All but `kept`, with log-probabilities within their tolerance.
fn same_draw(a: &Draw, b: &Draw) -> bool {
    let same = |(a, b): (&Candidate, &Candidate)| {
        (a.token, a.logit) == (b.token, b.logit) && is_close(a.log_prob, b.log_prob)
    };
    (a.token, a.status, a.state, a.log_prob.is_some(), a.best.len())
        == (b.token, b.status, b.state, b.log_prob.is_some(), b.best.len())
        && a.log_prob.zip(b.log_prob).is_none_or(|(a, b)| is_close(a, b))
        && a.best.iter().zip(&b.best).all(same)
}

fn compare<T: Debug>(
    what: &str,
    found: &[T],
    expected: &[T],
    same: impl Fn(&T, &T) -> bool,
) -> Result<(), String> {
    if found.len() != expected.len() {
        return Err(format!("{} {what}, expected {}", found.len(), expected.len()));
    }
    match found.iter().zip(expected).position(|(a, b)| !same(a, b)) {
        Some(at) => Err(format!("{what}[{at}] is {:?}, expected {:?}", found[at], expected[at])),
        None => Ok(()),
    }
}
