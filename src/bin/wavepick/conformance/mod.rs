//! The one list of cases that holds every backend to the same answers.
//!
//! Each case is answered by a naive oracle, and many also state their answer outright. It reaches
//! the library as a user does, but for the few things in `wavepick::probe`.

mod answer;
mod arrays;
mod case;
mod cases;
pub mod floats;
mod judge;
pub mod matrix;
mod on_gpu;
mod on_host;
mod on_shards;
pub mod oracle;
pub mod real_logits;
mod real_weights;
pub mod rows;
mod script;
pub mod settings;
mod split;
mod subject;

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;

use answer::Answer;
use case::Case;
pub use subject::{Profile, Subject};
use wavepick::probe::block_on;

/// Each worker holds a case, and the largest take some hundreds of megabytes.
const MOST_WORKERS: usize = 16;
/// How many cases one subject can be ahead of another.
const MOST_WAITING: usize = 8;

/// How much of the list to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Every kernel and every kind of fault.
    Quick,
    /// Also every boundary, the large shapes, and many more random cases.
    Full,
}

/// The name of each operation that the list has cases for.
pub const OPERATIONS: [&str; 9] =
    ["topk", "argmax", "sample", "verify", "shard", "score", "head", "markov", "attention"];

/// Which cases to run, and how.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Some of [`OPERATIONS`], or none for all.
    pub operations: Vec<String>,
    /// How much of the list.
    pub tier: Tier,
    /// How often a GPU runs each case, to expose races.
    pub repeats: u32,
    /// How many cases run at once. By default, one for each core.
    pub workers: Option<usize>,
    /// For (i, n), every n-th case from case i, so that several processes can share the list.
    pub share: (usize, usize),
    /// Whether to leave out the cases that have the extra samplers.
    pub no_extras: bool,
}

/// How one subject did on one case.
#[derive(Debug)]
pub struct Outcome {
    /// The subject's place in the list that was run.
    pub subject: usize,
    /// One of [`OPERATIONS`].
    pub operation: &'static str,
    /// The case's name.
    pub case: String,
    /// What was wrong, if anything.
    pub failure: Option<String>,
}

impl Schedule {
    /// Makes its cases in turn.
    pub fn each(&self, mut take: impl FnMut(Job)) {
        let Self { operations, share, .. } = self;
        let mut turns = (0..share.1).cycle();
        cases::each(self.tier, &mut |case| {
            let is_wanted = operations.is_empty()
                || operations.iter().any(|name| name == case.operation_name());
            let has_extras = matches!(&case.operation, case::Operation::Sample(script) if script.options.extra_samplers);
            if is_wanted && !(self.no_extras && has_extras) && turns.next() == Some(share.0) {
                take(Job { case, expected: OnceLock::new() });
            }
        });
    }
}

/// A case on its way to every subject. The first to need the oracle's answer works it out.
pub struct Job {
    case: Case,
    expected: OnceLock<Answer>,
}

impl Job {
    /// `None` if the case is not for that subject, whose place in its list this is.
    pub async fn run(&self, subject: &Subject, place: usize, repeats: u32) -> Option<Outcome> {
        let (case, expected) =
            (&self.case, self.expected.get_or_init(|| oracle::answer(&self.case)));
        if !subject.can_run(case, expected) {
            return None;
        }
        let found = subject.answer(case, repeats).await;
        Some(Outcome {
            subject: place,
            operation: case.operation_name(),
            case: case.name.clone(),
            failure: found.and_then(|found| case.judge(&found, expected)).err(),
        })
    }
}

/// Runs the list on each subject.
///
/// Compiling kernels takes most of the time, and holds up a whole software device. So each subject
/// has workers of its own, and they go through the list side by side.
pub fn run(subjects: &[Subject], schedule: Schedule, report: impl FnMut(Outcome)) {
    let Schedule { repeats, workers, .. } = schedule;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let workers = workers.unwrap_or(cores.min(MOST_WORKERS));
    let (outcome_sender, outcomes) = mpsc::channel();
    thread::scope(move |scope| {
        let mut queues = Vec::new();
        for (place, subject) in subjects.iter().enumerate() {
            let (queue, jobs) = mpsc::sync_channel::<Arc<Job>>(MOST_WAITING);
            queues.push(queue);
            // The workers own the receiver, so that their queue closes if they all panic.
            let jobs = Arc::new(Mutex::new(jobs));
            for _ in 0..workers.div_ceil(subjects.len()) {
                let (jobs, outcomes) = (jobs.clone(), outcome_sender.clone());
                scope.spawn(move || {
                    let jobs = std::iter::from_fn(|| jobs.lock().ok()?.recv().ok());
                    let done = jobs.filter_map(|job| block_on(job.run(subject, place, repeats)));
                    done.for_each(|outcome| drop(outcomes.send(outcome)));
                });
            }
        }
        scope.spawn(move || {
            schedule.each(|job| {
                let job = Arc::new(job);
                queues.iter().for_each(|queue| drop(queue.send(job.clone())));
            });
        });
        drop(outcome_sender);
        outcomes.into_iter().for_each(report);
    });
}
