//! The one list of cases that holds every backend to the same answers.
//!
//! Each case is answered by a naive oracle, and many also state their answer outright. The tests
//! and `wavepick check` run the same list.

mod case;
mod cases;
mod engine;
mod on_host;
mod oracle;
pub mod real_logits;
pub(crate) mod rows;
mod script;
mod subject;

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use case::Case;
pub use subject::{Profile, Subject};

/// Each worker holds a case, and the largest take some hundreds of megabytes.
const MOST_WORKERS: usize = 16;

/// How much of the list to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Every kernel and every kind of fault.
    Quick,
    /// Also every boundary, the large shapes, and many more random cases.
    Full,
}

/// How one subject did on one case.
#[derive(Debug)]
pub struct Outcome {
    /// The subject's place in the list that was run.
    pub subject: usize,
    /// `topk`, `argmax`, `sample` or `verify`.
    pub operation: &'static str,
    /// The case's name.
    pub case: String,
    /// What was wrong, if anything.
    pub failure: Option<String>,
}

/// Runs the list on each subject. A GPU runs each case `repeats` times, to expose races.
///
/// Compiling kernels takes most of the time, so every core takes cases, on shared contexts.
pub fn run(subjects: &[Subject], tier: Tier, repeats: u32, report: impl FnMut(Outcome)) {
    let (case_sender, case_receiver) = mpsc::sync_channel(0);
    let (outcome_sender, outcomes) = mpsc::channel();
    // The workers own the receiver, so that the list stops being made if they all panic.
    let case_receiver = Arc::new(Mutex::new(case_receiver));
    thread::scope(move |scope| {
        scope.spawn(move || cases::each(tier, &mut |case| drop(case_sender.send(case))));
        for worker in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS) {
            let (cases, outcomes) = (case_receiver.clone(), outcome_sender.clone());
            scope.spawn(move || {
                let next_case = || cases.lock().ok()?.recv().ok();
                for case in std::iter::from_fn(next_case) {
                    run_case(&case, subjects, worker, repeats, &outcomes);
                }
            });
        }
        drop((case_receiver, outcome_sender));
        outcomes.into_iter().for_each(report);
    });
}

/// Workers start with different subjects, so that they seldom wait for the same kernel.
fn run_case(
    case: &Case,
    subjects: &[Subject],
    worker: usize,
    repeats: u32,
    outcomes: &mpsc::Sender<Outcome>,
) {
    let expected = oracle::answer(case);
    let places = (0..subjects.len()).map(|turn| (worker + turn) % subjects.len());
    for subject in places.filter(|&place| subjects[place].can_run(case, &expected)) {
        let found = subjects[subject].answer(case, repeats);
        let failure = found.and_then(|found| case.judge(&found, &expected)).err();
        let (operation, case) = (case.operation_name(), case.name.clone());
        drop(outcomes.send(Outcome { subject, operation, case, failure }));
    }
}
