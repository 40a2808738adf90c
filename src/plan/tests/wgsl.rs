//! Every shader that the planner can ask for is valid, and fits its device.

use std::collections::{BTreeSet, HashSet};

use super::{Capabilities, PORTABLE_DEVICES, plans};
use crate::ElementType;
use crate::kernel::wgsl::{Dialect, compose};
use crate::kernel::{Kernel, KernelId};

pub(super) fn validated(wgsl: &str) -> (naga::Module, naga::valid::ModuleInfo) {
    let module = naga::front::wgsl::parse_str(wgsl)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
    let mut validator = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::all(),
    );
    let info = validator.validate(&module);
    assert_arrays_take_their_aliases(&module);
    (module, info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl))))
}

/// In naga's SPIR-V an alias of an array is another type than `array(…)`, and mixing them is invalid.
fn assert_arrays_take_their_aliases(module: &naga::Module) {
    let functions = module.functions.iter().map(|(_, function)| function);
    for function in functions.chain(module.entry_points.iter().map(|entry| &entry.function)) {
        for (_, expression) in function.expressions.iter() {
            let naga::Expression::Compose { ty, .. } = *expression else { continue };
            let built = &module.types[ty];
            if built.name.is_none() && matches!(built.inner, naga::TypeInner::Array { .. }) {
                let same = module.types.iter().filter(|(_, other)| other.inner == built.inner);
                let alias = same.filter_map(|(_, other)| other.name.as_ref()).next();
                assert_eq!(alias, None, "{:?} must build its array by that name", function.name);
            }
        }
    }
}

/// Gives how many storage bindings it uses.
pub(super) fn assert_fits(
    kernel: &Kernel,
    (module, info): &(naga::Module, naga::valid::ModuleInfo),
    device: &Capabilities,
) -> usize {
    let is_used = |(handle, _): &(naga::Handle<naga::GlobalVariable>, _)| {
        !info.get_entry_point(0)[*handle].is_empty()
    };
    let used = || module.global_variables.iter().filter(is_used);
    let shared = used().filter(|(_, variable)| variable.space == naga::AddressSpace::WorkGroup);
    let sizes = shared.map(|(_, variable)| module.types[variable.ty].inner.size(module.to_ctx()));
    let bytes: u32 = sizes.map(|size| size.next_multiple_of(16)).sum();
    assert!(bytes <= device.workgroup_bytes, "{kernel:?} takes {bytes} bytes");
    let threads = module.entry_points[0].workgroup_size[0];
    assert!((device.max_lanes..=device.max_threads).contains(&threads), "{kernel:?}");
    used()
        .filter(|(_, variable)| matches!(variable.space, naga::AddressSpace::Storage { .. }))
        .count()
}

#[test]
fn every_planned_kernel_is_valid_and_fits_its_device() {
    let mut ids = BTreeSet::new();
    for device in &PORTABLE_DEVICES {
        let mut seen = HashSet::new();
        for kernel in plans(device).into_iter().flat_map(|plan| plan.steps).map(|step| step.kernel)
        {
            if !seen.insert(kernel.clone()) {
                continue;
            }
            // Emulation takes the most memory, but rules out matrices. The other choices take turns.
            let turn = seen.len();
            let element = [ElementType::F32, ElementType::F16, ElementType::Bf16][turn % 3];
            let is_emulated = kernel.id != KernelId::HeadMatmul;
            let plain = Dialect::for_vulkan(device.max_lanes, is_emulated);
            let dialect = Dialect { pooled: turn % 5 == 0, ..plain };
            assert_fits(&kernel, &validated(&compose(&kernel, element, dialect)), device);
            if ids.insert(kernel.id) {
                validated(&compose(&kernel, element, Dialect { is_emulated: false, ..dialect }));
            }
        }
    }
    assert!(ids.iter().eq(KernelId::ALL.iter().filter(|&&id| id != KernelId::TopKWave)));
}
