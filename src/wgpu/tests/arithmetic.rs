//! WGSL's integer arithmetic against the reference's, bit for bit. A wrong low bit would change one
//! token in millions, which no list of cases would notice.

use std::fmt::Debug;

use super::super::source::compose_text;
use super::super::wgpu;
use super::{PLAIN, any_context};
use crate::ElementType;
use crate::exact::{mass, noise, score};
use crate::plan::Kernel;

/// Runs a kernel that replaces each case with its result.
fn assert_computes<Case, Result>(kernel: &str, cases: &[Case], expected: &[Result])
where
    Case: bytemuck::Pod + Debug,
    Result: bytemuck::Pod + Debug + PartialEq,
{
    let context = any_context();
    let wgsl = compose_text(kernel, &Kernel::new("arithmetic", 64), ElementType::F32, PLAIN);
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
    let buffer = context.upload(cases).unwrap();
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
    let found: Vec<Result> = context.read(buffer.slice(..)).unwrap();
    assert_eq!(found.len(), expected.len());
    for ((case, found), expected) in cases.iter().zip(&found).zip(expected) {
        assert_eq!(found, expected, "{case:x?}");
    }
}

const SAMPLING: &str = "
#import score
#import mass
#import noise
@group(0) @binding(0) var<storage, read_write> cases: array<array<u32, 8>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let given = cases[id.x];
    let score = score_of(Scale(given[0], given[1]), given[2]);
    let mass = mass_at(given[3]);
    let goal = top_p_goal(Wide(given[4], given[5] >> 4u), given[6], given[7] % 2u == 1u);
    let word = noise_word(Noise(Wide(given[4], given[5]), given[6], given[7]), given[3]);
    cases[id.x] = array(score.x, score.y, mass.x, mass.y, goal.x, goal.y, word, gumbel(given[7]));
}";

#[test]
fn scores_masses_and_noise_have_the_bits_of_the_reference() {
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
            mass::top_p_goal(wide(high >> 4), fraction, random % 2 == 1),
            u64::from(drawn.word(distance)) | (u64::from(noise::gumbel(random)) << 32),
        ]);
    }

    assert_computes(SAMPLING, &cases, &expected);
}

const FLOATS: &str = "
#import float
@group(0) @binding(0) var<storage, read_write> cases: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let given = cases[id.x];
    cases[id.x] = vec4(
        float_add(given.x, given.y),
        float_subtract(given.x, given.y),
        float_multiply(given.x, given.y),
        float_divide(given.x, given.z),
    );
}";

#[test]
fn float_operations_have_the_bits_of_saturating_f32() {
    let source = noise::Noise { seed: 2, stream: 0, position: 0 };
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for case in 0..1 << 20 {
        let word = |which: u32| source.word(8 * case + which);
        // Few mantissa bits make ties to round, and near exponents make sums cancel.
        let float = |bits: u32, shape: u32, exponent: u32| {
            let mantissa =
                [bits, bits << (shape % 24), !(bits << (shape % 24)), bits >> (shape % 32)];
            let mantissa = mantissa[shape as usize >> 30] & 0x7F_FFFF;
            f32::from_bits((shape << 8 & 1 << 31) | (exponent.min(254) << 23) | mantissa)
        };
        let first = (word(0) % 280).saturating_sub(12);
        let near = (first + word(1) % 53).saturating_sub(26);
        let second = [near, (word(1) % 280).saturating_sub(12)][case as usize % 2];
        let (a, b) = (float(word(2), word(3), first), float(word(4), word(5), second));
        let divisor = if b == 0.0 { 3.0 } else { b };
        cases.push([a, b, divisor, 0.0].map(f32::to_bits));
        let results = [a + b, a - b, a * b, a / divisor];
        expected.push(results.map(|result| result.clamp(f32::MIN, f32::MAX).to_bits()));
    }
    assert_computes(FLOATS, &cases, &expected);
}
