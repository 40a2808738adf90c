//! The kernels as Direct3D 12, Metal and the browser get them.

use std::collections::HashSet;
use std::path::PathBuf;

use naga::back::{hlsl, msl};

use super::wgsl::{assert_fits, validated};
use super::{Capabilities, Plan, dense_plans, plans, portable};
use crate::ElementType::{self, Bf16, F16, F32};
use crate::kernel::wgsl::{Dialect, Target, compose};
use crate::kernel::{Family, Kernel};

const fn device(max_threads: u32, workgroup_bytes: u32, is_rdna: bool) -> Capabilities {
    let any = portable(max_threads, workgroup_bytes, 128);
    Capabilities { hands_over: false, has_matrices: false, regroups_floats: true, is_rdna, ..any }
}

/// The least that is accepted, what Direct3D 12 and Metal give, and the most that a browser does.
const DEVICES: [Capabilities; 3] =
    [device(256, 16_352, false), device(1024, 32 << 10, true), device(1024, 64 << 10, false)];

struct Variant {
    kernel: Kernel,
    element: ElementType,
    dialect: Dialect,
    device: Capabilities,
}

/// Each kernel that those devices' plans have, with subgroups or without. The other choices take turns.
fn variants<Plans: IntoIterator<Item = Plan>>(
    plans: impl Fn(&'static Capabilities) -> Plans,
) -> Vec<Variant> {
    let (mut seen, mut variants) = (HashSet::new(), Vec::new());
    for device in &DEVICES {
        for kernel in plans(device).into_iter().flat_map(|plan| plan.steps).map(|step| step.kernel)
        {
            if !seen.insert(kernel.clone()) {
                continue;
            }
            let is_first = !variants.iter().any(|other: &Variant| other.kernel.id == kernel.id);
            // The first of each id has every mix.
            for turn in if is_first { 0..8 } else { seen.len()..seen.len() + 1 } {
                let [is_emulated, pooled, packs] = [0, 1, 2].map(|bit| turn >> bit & 1 == 1);
                let dialect = Dialect {
                    max_lanes: 128,
                    is_emulated,
                    pooled,
                    target: Target::Translated,
                    packs,
                };
                let is_float = kernel.id.family() == Family::Attention;
                let element = if is_float { F32 } else { [F32, F16, Bf16][turn % 3] };
                variants.push(Variant {
                    kernel: kernel.clone(),
                    element,
                    dialect,
                    device: *device,
                });
            }
        }
    }
    variants
}

impl Variant {
    /// Its HLSL and its MSL, with no run-time checks.
    fn translate(&self) -> [String; 2] {
        let Self { kernel, dialect, device, .. } = self;
        let valid = validated(&compose(kernel, self.element, *dialect));
        let bindings = assert_fits(kernel, &valid, device);
        assert!(
            bindings <= if dialect.packs { 4 } else { 8 },
            "{kernel:?} has {bindings} bindings"
        );
        let (module, info) = valid;
        let mut texts = [String::new(), String::new()];

        let options = hlsl::Options {
            shader_model: hlsl::ShaderModel::V6_0,
            zero_initialize_workgroup_memory: false,
            restrict_indexing: false,
            force_loop_bounding: false,
            ..Default::default()
        };
        let pipeline = hlsl::PipelineOptions::default();
        let written =
            hlsl::Writer::new(&mut texts[0], &options, &pipeline).write(&module, &info, None);
        assert!(written.unwrap().entry_point_names[0].is_ok(), "{kernel:?}");

        let options = msl::Options {
            lang_version: (2, 3),
            zero_initialize_workgroup_memory: false,
            force_loop_bounding: false,
            ..Default::default()
        };
        let (text, written) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(written.entry_point_names[0].is_ok(), "{kernel:?}");
        texts[1] = text;
        texts
    }
}

#[test]
fn every_planned_kernel_fits_and_translates_to_hlsl_and_msl() {
    for variant in variants(plans) {
        let [hlsl, msl] = variant.translate();
        assert!(hlsl.contains("void main(") && msl.contains("kernel void main_("));
        // naga leaves out a `let` that a `continuing` block reads, and defines an array's helpers again
        // for each alias. scripts/check-hlsl finds any other such slip.
        let kernel = variant.kernel;
        assert!(!hlsl.contains("( ") && !hlsl.contains(" )"), "{kernel:?} lacks an operand");
        let mut types = HashSet::new();
        for line in hlsl.lines().filter(|line| line.starts_with("typedef")) {
            assert!(types.insert(line), "{kernel:?} repeats {line}");
        }
    }
}

/// It writes to the folder in `WAVEPICK_TEST_FOLDER`, for devices with up to so much workgroup memory.
fn write_each(extension: &str, most_bytes: u32, text: impl Fn(&Variant) -> String) {
    let folder = PathBuf::from(std::env::var_os("WAVEPICK_TEST_FOLDER").expect("a folder"));
    let all = match std::env::var_os("WAVEPICK_TEST_DENSE") {
        Some(_) => variants(dense_plans),
        None => variants(plans),
    };
    let all = all.iter().filter(|variant| variant.device.workgroup_bytes <= most_bytes);
    for (number, variant) in all.enumerate() {
        let Variant { kernel, element, dialect, .. } = variant;
        let path = folder.join(format!("{}-{number}.{extension}", kernel.id.name()));
        let heading = format!("// {kernel:?} {element:?} {dialect:?}");
        std::fs::write(path, format!("{heading}\n{}", text(variant))).unwrap();
    }
}

#[test]
#[ignore = "scripts/test-web runs it, and gives the files to Tint"]
fn write_wgsl_for_a_browser() {
    write_each("wgsl", u32::MAX, |Variant { kernel, element, dialect, .. }| {
        compose(kernel, *element, Dialect { target: Target::Browser, ..*dialect })
    });
}

#[test]
#[ignore = "scripts/check-hlsl runs it, and gives the files to DXC"]
fn write_hlsl() {
    write_each("hlsl", 32 << 10, |variant| variant.translate()[0].clone());
}
