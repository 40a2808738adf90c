//! Builds every pipeline that a device can get, so that a driver that prints its
//! statistics does so for each. Nothing is dispatched.

use std::collections::{HashMap, HashSet};

use super::subnormals::Subnormals;
use crate::ElementType::{Bf16, F16, F32};
use crate::dispatch::{Context, Gpu};
use crate::kernel::Family;
use crate::plan::tests::dense_plans;

/// Processes share the work: `i n stem` is every n-th variant from the i-th, of each kernel that
/// starts with the stem.
fn share() -> (usize, usize, String) {
    let setting = std::env::var("WAVEPICK_TEST_SHARE").unwrap_or("0 1 ".into());
    let [first, step, stem] = setting.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("{setting:?} is no share");
    };
    (first.parse().unwrap(), step.parse().unwrap(), stem.into())
}

pub fn build<G: Gpu>(context: &Context<G>, subnormals: &Subnormals) {
    let (first, step, stem) = share();
    // The probe needs a device that runs what it is given.
    subnormals.0.set(true).unwrap();
    let (mut seen, mut variants) = (HashSet::new(), HashMap::<_, usize>::new());
    let steps = dense_plans(&context.limits.capabilities).flat_map(|plan| plan.steps);
    for kernel in steps.map(|step| step.kernel) {
        if !seen.insert(kernel.clone()) || !kernel.id.name().starts_with(&stem) {
            continue;
        }
        let elements = match kernel.id.family() {
            Family::Attention => &[F32][..],
            _ => &[F32, F16, Bf16],
        };
        for &element in elements {
            let earlier = variants.entry(kernel.id).or_default();
            if *earlier % step == first {
                eprintln!("pipeline {kernel:?} {element:?}");
                context.driver.compile(&[&kernel], element).unwrap();
            }
            *earlier += 1;
        }
    }
    assert!(!variants.is_empty(), "no kernel starts with {stem}");
}
