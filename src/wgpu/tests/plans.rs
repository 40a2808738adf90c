//! Every kernel that the planner can ask for is valid, and fits its device.

use std::collections::HashSet;

use super::super::pipelines::specialise;
use super::super::source::{Dialect, KERNELS, compose, compose_text};
use super::PLAIN;
use crate::plan::role::Family;
use crate::plan::{self, Capabilities, Kernel, Plan, params};
use crate::{ElementType, SamplerOptions, Shape, TopK};

const DEVICES: [Capabilities; 3] = [
    Capabilities { max_threads: 256, workgroup_bytes: 16 << 10, max_lanes: 128 },
    Capabilities { max_threads: 1024, workgroup_bytes: 32 << 10, max_lanes: 64 },
    Capabilities { max_threads: 1024, workgroup_bytes: 48 << 10, max_lanes: 32 },
];

/// Plans for shapes on both sides of every boundary, each with its shape and its k.
fn plans(device: &Capabilities) -> Vec<(Family, Shape, usize, Plan)> {
    let around_powers = |most: u32| (0..=most).flat_map(|power| [1 << power, (1 << power) + 1]);
    let mut plans = Vec::new();
    for rows in [1, 64, 100_000] {
        for shape in around_powers(24).map(|columns| Shape::new(rows, columns)) {
            for (k, index_order) in around_powers(13).flat_map(|k| [(k, false), (k, true)]) {
                let options = TopK::new(k).index_order(index_order).log_sum_exp(1.0);
                let plan = plan::top_k::plan(ElementType::F32, &shape, &options, device);
                plans.push((Family::TopK, shape, k, plan));
            }
            let any = SamplerOptions::new();
            let promises = [any.clone().promise_top_k(256), any.clone().promise_no_filters(), any];
            let staged = |options: &SamplerOptions| {
                let patched = options.clone().bias_and_penalties(true);
                let all = patched.clone().masks(true).log_probs(20).verify(true);
                [options.clone(), options.clone().log_probs(0), patched, all]
            };
            for options in promises.iter().filter(|_| shape.columns <= 1 << 20).flat_map(staged) {
                plans.push((
                    Family::Sample,
                    shape,
                    0,
                    plan::sample::plan(&shape, &options, device),
                ));
            }
        }
    }
    plans
}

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
    for device in &DEVICES {
        let mut seen = HashSet::new();
        for (family, _, _, plan) in plans(device) {
            for kernel in plan.steps.iter().map(|step| specialise(family, &step.kernel)) {
                if !seen.insert(kernel.clone()) {
                    continue;
                }
                // Emulation takes the most memory. The other choices take turns.
                let turn = seen.len();
                let element = [ElementType::F32, ElementType::F16, ElementType::Bf16][turn % 3];
                let emulated_lanes = Some(device.max_lanes);
                let dialect = Dialect { emulated_lanes, pooled: turn % 5 == 0 };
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
                        Dialect { emulated_lanes: None, ..dialect },
                    ));
                }
            }
        }
    }
    assert_eq!(names, KERNELS.iter().map(|(name, _)| *name).collect());
}

#[test]
fn scratch_is_at_most_a_byte_a_value_beyond_patches_and_what_grows_with_k() {
    for (_, shape, k, plan) in DEVICES.iter().flat_map(plans) {
        let grows_with_k = if k > 512 { 12 * k } else { 0 };
        let patches = if plan.scratch.patches > 0 { 4 * shape.columns } else { 0 };
        let reports = plan.steps.iter().any(|step| step.kernel.has("REPORTS"));
        let for_short_rows = if reports || patches > 0 { 336 } else { 0 };
        let bytes = 4 * plan.scratch.words() as usize - patches;
        let most = shape.columns + grows_with_k + for_short_rows;
        assert!(bytes <= most, "{shape:?}, k = {k}: {bytes} bytes a row");
    }
}

#[test]
fn the_largest_shapes_fit_the_grid() {
    for (columns, k) in
        [(1 << 28, 1), (1 << 28, 50), (1 << 28, 1 << 25), (1 << 23, 2), (1, 1 << 25)]
    {
        let shape = Shape::new(1, columns);
        let plan = plan::top_k::plan(ElementType::F16, &shape, &TopK::new(k), &DEVICES[0]);
        assert!(
            plan.steps.iter().all(|step| step.groups(&shape, 1)[0] <= 65_535),
            "{columns}, {k}"
        );
    }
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
