//! The conformance list and the API's own tests, for `run.py` to call in a browser.

mod api;
#[allow(dead_code, reason = "the program uses more of it")]
#[path = "../../../src/bin/wavepick/conformance/mod.rs"]
mod conformance;

use clap::ValueEnum;
use wasm_bindgen::prelude::*;
use wavepick::Backend;

use conformance::{Profile, Schedule, Subject, Tier};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn error(message: &str);
    #[wasm_bindgen(js_namespace = console)]
    fn debug(message: &str);
}

#[wasm_bindgen(start)]
fn show_panics() {
    std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
}

/// A device that is ready for the list.
#[wasm_bindgen]
pub struct Checker(Subject);

#[wasm_bindgen]
impl Checker {
    /// The browser's GPU in one of the list's profiles, or the CPU.
    pub async fn open(profile: String, on_gpu: bool) -> Result<Checker, JsError> {
        let backend = if on_gpu { Backend::Wgpu } else { Backend::Cpu };
        let devices = wavepick::devices_async().await;
        let device = devices.iter().find(|device| device.backend == backend);
        let device = device.ok_or_else(|| JsError::new("the browser has no WebGPU adapter"))?;
        let profile = Profile::from_str(&profile, false).map_err(|why| JsError::new(&why))?;
        Ok(Self(Subject::new(device, profile).await?))
    }

    pub fn has_subgroups(&self) -> bool {
        self.0.device.subgroup_sizes.is_some()
    }

    /// Every n-th quick case from the i-th, which are all in memory at once. It gives how many passed, and
    /// logs each failure as an error.
    pub async fn check(&self, i: usize, n: usize, operations: Vec<String>) -> usize {
        let (tier, share) = (Tier::Quick, (i, n));
        let schedule =
            Schedule { operations, tier, repeats: 1, workers: None, share, no_extras: false };
        let (mut jobs, mut passed) = (Vec::new(), 0);
        schedule.each(|job| jobs.push(job));
        for job in jobs {
            let Some(outcome) = job.run(&self.0, 0, 1).await else { continue };
            debug(&outcome.case);
            match outcome.failure {
                Some(failure) => error(&format!("{}: {failure}", outcome.case)),
                None => passed += 1,
            }
        }
        passed
    }
}
