//! One file for each command.

pub mod bench;
pub mod check;
pub mod devices;
pub mod sample;
pub mod top_k;

use wavepick::LogSumExp;

/// A logit's probability in its row's softmax, given the normaliser for that temperature.
fn probability(logit: f32, temperature: f32, normaliser: LogSumExp) -> f64 {
    if logit.is_nan() || logit == f32::NEG_INFINITY {
        return 0.0;
    }
    let gap =
        if logit == normaliser.max { 0.0 } else { f64::from(logit) - f64::from(normaliser.max) };
    (gap / f64::from(temperature) - f64::from(normaliser.log_sum)).exp()
}
