//! Checks on the shaders themselves. The conformance list checks what they compute.

use std::collections::HashSet;

use super::context::{ContextOptions, device_descriptor};
use super::pipelines::Family;
use super::source::{Dialect, KERNELS, compose, compose_text};
use super::{adapters, wgpu};
use crate::exact::{mass, noise, score};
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
            for options in promises.iter().filter(|_| shape.columns <= 1 << 20) {
                plans.push((Family::Sample, shape, 0, plan::sample::plan(&shape, options, device)));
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
            for kernel in plan.steps.iter().map(|step| family.specialise(&step.kernel)) {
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
fn scratch_is_at_most_a_byte_a_value_beyond_what_grows_with_k() {
    for (_, shape, k, plan) in DEVICES.iter().flat_map(plans) {
        let grows_with_k = if k > 512 { 12 * k } else { 0 };
        let bytes = 4 * plan.scratch.words() as usize;
        assert!(bytes <= shape.columns + grows_with_k, "{shape:?}, k = {k}: {bytes} bytes a row");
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
            plan.steps.iter().all(|step| step.groups_per_row(&shape) <= 65_535),
            "{columns}, {k}"
        );
    }
}

const PLAIN: Dialect = Dialect { emulated_lanes: Some(32), pooled: false };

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

const ARITHMETIC: &str = "
#import score
#import mass
#import noise
@group(0) @binding(0) var<storage, read_write> cases: array<array<u32, 8>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let given = cases[id.x];
    let score = score_of(Scale(given[0], given[1]), given[2]);
    let mass = mass_at(given[3]);
    let goal = top_p_goal(Wide(given[4], given[5] >> 4u), given[6]);
    let word = noise_word(Noise(Wide(given[4], given[5]), given[6], given[7]), given[3]);
    cases[id.x] = array(score.x, score.y, mass.x, mass.y, goal.x, goal.y, word, gumbel(given[7]));
}";

/// A wrong low bit would change one token in millions, which no list of cases would notice.
#[test]
fn wgsl_arithmetic_gives_the_bits_of_the_reference() {
    let device = adapters::devices().min_by_key(|device| device.kind as u8);
    let device = device.expect("this test needs a Vulkan device");
    let context = adapters::open(&device, device_descriptor, &ContextOptions::new()).unwrap();

    let source = noise::Noise { seed: 1, stream: 0, position: 0 };
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for case in 0..1 << 16 {
        let word = |which: u32| source.word(16 * case + which);
        let scale = score::Scale::new(f32::from_bits(1 + word(0) % 0x7F7F_FFFF));
        let logit = f32::from_bits((word(1) % 0x7F80_0000) | (word(2) << 31));
        let logit = if case % 64 == 0 { logit.signum() * f32::INFINITY } else { logit };
        let key = ElementType::F32.key(logit.to_bits(), false);
        let (distance, low, high, fraction) = (word(3) >> (case % 5), word(4), word(5), word(6));
        let random = (word(7) >> (case % 32)) ^ if case % 3 == 0 { u32::MAX } else { 0 };
        cases.push([scale.mantissa, scale.shift, key, distance, low, high, fraction, random]);

        let wide = |high: u32| (u64::from(high) << 32) | u64::from(low);
        let drawn = noise::Noise { seed: wide(high), stream: fraction, position: random };
        expected.push([
            scale.score(logit) as u64 ^ (1 << 63),
            mass::mass(distance),
            mass::top_p_goal(wide(high >> 4), fraction),
            u64::from(drawn.word(distance)) | (u64::from(noise::gumbel(random)) << 32),
        ]);
    }

    let wgsl = compose_text(ARITHMETIC, &Kernel::new("arithmetic", 64), ElementType::F32, PLAIN);
    let module = context.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    });
    let pipeline = context.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let buffer = context.upload(&cases).unwrap();
    let bind_group = context.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
    });
    let recorded = context.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(cases.len() as u32 / 64, 1, 1);
    });
    recorded.unwrap();
    let found: Vec<[u64; 4]> = context.read(buffer.slice(..)).unwrap();
    assert_eq!(found.len(), expected.len());
    for ((case, found), expected) in cases.iter().zip(found).zip(expected) {
        assert_eq!(found, expected, "{case:?}");
    }
}
