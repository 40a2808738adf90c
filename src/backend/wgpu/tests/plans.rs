//! Every kernel that the planner can ask for is valid, and fits its device.

use std::collections::HashSet;

use super::super::pipelines::specialise;
use super::super::source::{Dialect, KERNELS, compose, compose_text};
use super::PLAIN;
use crate::ElementType;
use crate::plan::tests::{PORTABLE_DEVICES, plans};
use crate::plan::{Kernel, params};

fn validated(wgsl: &str) -> (naga::Module, naga::valid::ModuleInfo) {
    let module = naga::front::wgsl::parse_str(wgsl)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
    let mut validator = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::all(),
    );
    let info = validator.validate(&module);
    (module, info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl))))
}

#[test]
fn every_planned_kernel_is_valid_and_fits_its_device() {
    let mut names = HashSet::new();
    for device in &PORTABLE_DEVICES {
        let mut seen = HashSet::new();
        for (family, plan) in plans(device) {
            for kernel in plan.steps.iter().map(|step| specialise(family, &step.kernel)) {
                if !seen.insert(kernel.clone()) {
                    continue;
                }
                // Emulation takes the most memory. The other choices take turns.
                let turn = seen.len();
                let element = [ElementType::F32, ElementType::F16, ElementType::Bf16][turn % 3];
                let dialect = Dialect {
                    max_lanes: device.max_lanes,
                    is_emulated: true,
                    pooled: turn % 5 == 0,
                };
                let (module, info) = validated(&compose(&kernel, element, dialect));
                let used = module.global_variables.iter().filter(|(handle, variable)| {
                    variable.space == naga::AddressSpace::WorkGroup
                        && !info.get_entry_point(0)[*handle].is_empty()
                });
                let sizes =
                    used.map(|(_, variable)| module.types[variable.ty].inner.size(module.to_ctx()));
                let bytes: u32 = sizes.map(|size| size.next_multiple_of(16)).sum();
                assert!(bytes <= device.workgroup_bytes, "{kernel:?} takes {bytes} bytes");
                let threads = module.entry_points[0].workgroup_size[0];
                assert!((device.max_lanes..=device.max_threads).contains(&threads), "{kernel:?}");
                if names.insert(kernel.name) {
                    validated(&compose(
                        &kernel,
                        element,
                        Dialect { is_emulated: false, ..dialect },
                    ));
                }
            }
        }
    }
    assert_eq!(names, KERNELS.iter().map(|(name, _)| *name).collect());
}

#[test]
fn params_have_the_same_layout_in_rust_and_wgsl() {
    let kernel = Kernel::new("params", 32);
    let (module, _) = validated(&compose_text("#import params", &kernel, ElementType::F32, PLAIN));
    let (_, found) =
        module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Params")).unwrap();
    let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("not a struct") };
    let in_wgsl = members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset));
    assert!(in_wgsl.eq(params::FIELDS.iter().copied().zip((0..).step_by(4))));
    assert_eq!(*span as usize, size_of::<params::Params>());
}
