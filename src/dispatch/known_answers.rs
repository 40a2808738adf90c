//! The kernels are compiled without run-time checks, and have been tested only through Vulkan. On
//! any other of wgpu's backends, they first have to give the CPU's answers.

use std::fmt::Display;

use super::{Context, Gpu, host};
use crate::wait::block_on;
use crate::{Backend, Error, Logits, Result, Sampling, Shape, TopK, cpu};

/// Long enough for several workgroups, and odd, so that the later rows are not aligned.
const COLUMNS: usize = 20_001;

impl<G: Gpu> Context<G> {
    /// Submits work, and waits for it.
    pub(crate) fn require_known_answers(&self, backend: impl Display) -> Result<()> {
        let reason = match self.gives_known_answers() {
            Ok(true) => return Ok(()),
            Ok(false) => "gave a wrong answer".into(),
            Err(error) => format!("do not run ({error})"),
        };
        let reason = format!("on this {backend} device its kernels {reason}; use a Vulkan device");
        Err(Error::Unavailable { backend: Backend::Wgpu, reason })
    }

    fn gives_known_answers(&self) -> Result<bool> {
        // One for each of the sampler's routes.
        let warm = Sampling::new().temperature(1.5).seed(7);
        let requests = [warm.clone().top_k(40).min_p(0.5), warm.clone().top_p(0.9), warm];
        // With ties, and the floats that a careless compiler would lose.
        let value = |place: usize| (place * 7919 % 1009) as f32 / 64.0 - 8.0;
        let mut values: Vec<_> = (0..requests.len() * COLUMNS).map(value).collect();
        values[..4].copy_from_slice(&[f32::NAN, f32::NEG_INFINITY, -0.0, f32::from_bits(1)]);
        let logits = Logits::new(&values, Shape::new(requests.len(), COLUMNS));

        let options = TopK::new(50);
        let ranked = block_on(host::top_k(self, &logits.raw(), &options))?;
        let draws = block_on(host::sample(self, &logits.raw(), &requests))?;
        Ok(ranked.indices == cpu::top_k(&logits, &options)?.indices
            && draws == cpu::sample(&logits, &requests)?)
    }
}
