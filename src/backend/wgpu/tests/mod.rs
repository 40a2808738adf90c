//! Checks on the shaders themselves. The conformance list checks what they compute.

mod arithmetic;
mod known_answers;
mod ring;

use super::Context;
use super::adapters;
use super::context::{ContextOptions, device_descriptor};
use crate::wait::block_on;
use crate::{BlockFormat, ElementType, Result, WeightShape};

fn open(options: &ContextOptions) -> Result<Context> {
    let device = block_on(adapters::devices()).min_by_key(|device| device.kind as u8);
    let device = device.expect("this test needs a Vulkan device");
    block_on(Context::open(&device, device_descriptor, options))
}

fn any_context() -> Context {
    open(&ContextOptions::new()).unwrap()
}

#[test]
fn slots_made_from_arrays_have_the_hosts_bits() {
    crate::dispatch::gather::assert_headers_are_the_hosts(&any_context());
}

#[test]
fn a_driver_that_flushes_subnormals_gets_no_quantised_kernel() {
    let (context, shape) = (any_context(), WeightShape::new(BlockFormat::Q8_0, 1, 32));
    context.driver.shared.subnormals.0.set(false).unwrap();
    let head = context.prepare_head(shape, 1).unwrap_err();
    assert!(head.to_string().contains("flushes subnormal f16"), "{head}");
    assert_eq!(context.prepare_markov(ElementType::F32, shape, 1).unwrap_err(), head);
}

#[test]
#[ignore = "slow: scripts/rdna-report runs it, and reads its output"]
fn every_pipeline_builds_on_wgpu() {
    let context = any_context();
    let adapter = context.driver.device.adapter_info();
    eprintln!("device {}, {}", adapter.name, adapter.driver_info);
    crate::backend::wgsl::every_pipeline::build(&context, &context.driver.shared.subnormals);
}
