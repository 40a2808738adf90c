//! How many tokens each stage of a request keeps.

use super::checks::check_for_sampling;
use crate::{Element, Logits, Result, Sampling, cpu};

/// One stage of a draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// `logits` for the row itself, `mask`, or the name of the setting that turns it on.
    pub name: &'static str,
    /// How many tokens above −inf were left after it.
    pub kept: usize,
    /// The temperature that it chose, if it is dynamic.
    pub temperature: Option<f32>,
}

/// The stages that a request has on, in their order, for one row. It runs on the CPU, and every device
/// keeps the same tokens. XTC tosses the coin of the request's next draw.
///
/// ```
/// let request = wavepick::Sampling::new().top_k(3).min_p(0.2);
/// let stages = wavepick::explain(&[0.5, 3.0, -1.0, 2.0_f32], &request)?;
/// let counts = Vec::from_iter(stages.iter().map(|stage| (stage.name, stage.kept)));
/// assert_eq!(counts, [("logits", 4), ("top_k", 3), ("min_p", 2)]);
/// # Ok::<(), wavepick::Error>(())
/// ```
pub fn explain<'a, T: Element>(
    logits: impl Into<Logits<'a, T>>,
    request: &Sampling,
) -> Result<Vec<Stage>> {
    let logits = logits.into();
    check_for_sampling(&logits, request.as_ref())?;
    // Explaining spends no noise, so that the next draw is the one that was explained.
    Ok(cpu::explain(&logits, &request.clone().seed(request.current_seed())))
}
