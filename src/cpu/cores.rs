//! Sharing a batch's rows among the cores.
//!
//! The threads last for one call. Python's engines fork, and a pool would not survive that.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

use crate::Result;

/// The logits that repay the start of a thread.
const VALUES_A_THREAD: usize = 1 << 20;
/// A thread takes rows until it has about so many.
const VALUES_A_TURN: usize = 1 << 16;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Fills `width` of the outputs for each row, which reads about `columns` logits.
pub(super) fn fill_each<T: Send>(
    outputs: &mut [T],
    width: usize,
    columns: usize,
    fill: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    let (width, columns) = (width.max(1), columns.max(1));
    let (rows, rows_a_turn) = (outputs.len() / width, VALUES_A_TURN.div_ceil(columns));
    let turns = outputs.chunks_mut(width.saturating_mul(rows_a_turn));
    let turns = Mutex::new((0..).step_by(rows_a_turn).zip(turns));
    let next = || turns.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        std::iter::from_fn(next).try_for_each(|(first, turn)| {
            (first..).zip(turn.chunks_mut(width)).try_for_each(|(row, own)| fill(row, own))
        })
    };
    let wanted = (rows.saturating_mul(columns) / VALUES_A_THREAD).min(rows);
    if wanted < 2 {
        return work();
    }
    thread::scope(|scope| {
        // The others do the share of a thread that does not start.
        let start = |_| thread::Builder::new().name("wavepick".into()).spawn_scoped(scope, work);
        let helpers: Vec<_> = (1..wanted.min(*CORES)).flat_map(start).collect();
        let joined = helpers.into_iter().map(|helper| helper.join());
        joined.fold(work(), |all, own| {
            all.and(own.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

#[test]
fn each_row_is_filled_once_and_any_failure_is_returned() {
    for (rows, width, columns) in [(0, 1, 9), (5, 0, 9), (7, 2, 0), (9, 3, 1 << 20), (9001, 2, 300)]
    {
        let mut outputs = vec![0; rows * width];
        let add = |row: usize, own: &mut [usize]| {
            own.iter_mut().for_each(|output| *output += row + 1);
            Ok(())
        };
        fill_each(&mut outputs, width, columns, add).unwrap();
        assert!(outputs.iter().enumerate().all(|(place, &found)| found == place / width + 1));
    }
    for failing in 0..8 {
        let fill = |row, _: &mut [u8]| crate::error::at_most("row", (row == failing).into(), 0, "");
        assert!(fill_each(&mut [0; 8], 1, 1 << 20, fill).is_err());
    }
}
