//! Checks on the shaders themselves. The conformance list checks what they compute.

mod arithmetic;
mod plans;
mod ring;

use super::adapters;
use super::context::{Context, ContextOptions, device_descriptor};
use super::source::Dialect;

const PLAIN: Dialect = Dialect { emulated_lanes: Some(32), pooled: false };

fn any_context() -> Context {
    let device = adapters::devices().min_by_key(|device| device.kind as u8);
    let device = device.expect("this test needs a Vulkan device");
    adapters::open(&device, device_descriptor, &ContextOptions::new()).unwrap()
}
