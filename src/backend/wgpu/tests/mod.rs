//! Checks on the shaders themselves. The conformance list checks what they compute.

mod arithmetic;
mod ring;

use super::Context;
use super::adapters;
use super::context::{ContextOptions, device_descriptor};
use crate::kernel::wgsl::Dialect;
use crate::{BlockFormat, ElementType, WeightShape};

const PLAIN: Dialect = Dialect { max_lanes: 32, is_emulated: true, pooled: false };

fn any_context() -> Context {
    let device = adapters::devices().min_by_key(|device| device.kind as u8);
    let device = device.expect("this test needs a Vulkan device");
    Context::open(&device, device_descriptor, &ContextOptions::new()).unwrap()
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
fn a_device_is_refused_unless_it_gives_the_known_answers() {
    let mut context = any_context();
    context.require_known_answers("other").unwrap();

    context.driver.shared.pipelines.make_sampler_idle(&context.driver.device);
    let wrong = context.require_known_answers("other").unwrap_err().to_string();
    assert!(wrong.contains("its kernels gave a wrong answer"), "{wrong}");

    context.limits.binding_bytes = 0;
    let failed = context.require_known_answers("other").unwrap_err().to_string();
    assert!(failed.contains("its kernels do not run (k is"), "{failed}");
}

#[test]
#[ignore = "slow: scripts/rdna-report runs it, and reads its output"]
fn every_pipeline_builds_on_wgpu() {
    let context = any_context();
    let adapter = context.driver.device.adapter_info();
    eprintln!("device {}, {}", adapter.name, adapter.driver_info);
    crate::backend::wgsl::every_pipeline::build(&context, &context.driver.shared.subnormals);
}
