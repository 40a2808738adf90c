//! What a subject or the oracle makes of a case.

use wavepick::{Draw, Error, LogSumExp, Progress, Status};

/// Why a subject has no answer.
pub(super) enum Failure {
    /// The library returned an error, which some cases expect.
    Refused(Error),
    /// It did something that no case allows, such as writing outside its outputs.
    Fault(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Answer {
    pub indices: Vec<u32>,
    pub values: Vec<u32>,
    pub log_sum_exp: Vec<LogSumExp>,
    /// For each row of a paged top-k.
    pub page_statuses: Vec<Status>,
    pub draws: Vec<Draw>,
    /// For each verified sequence.
    pub accepted: Vec<usize>,
    pub paths: Vec<Vec<u32>>,
    /// For each watched slot, after the last step.
    pub progress: Vec<Progress>,
    /// The head's logits, attention's output, or scoring's log-probabilities, whose ranks are the indices.
    pub floats: Vec<f32>,
    /// The head's logits again, from each token by itself.
    pub alone: Vec<f32>,
    /// Of a draft or of attention, on a device.
    pub status: Status,
    pub error: Option<Error>,
    pub is_from_device: bool,
}

impl Answer {
    pub fn tokens(&self) -> Vec<Option<u32>> {
        self.draws.iter().map(|draw| draw.token).collect()
    }

    pub fn statuses(&self) -> Vec<Status> {
        self.draws.iter().map(|draw| draw.status).collect()
    }

    pub fn blames(&self, argument: &str) -> bool {
        let start = format!("{argument} ");
        self.error.as_ref().is_some_and(|error| error.to_string().starts_with(&start))
    }
}
