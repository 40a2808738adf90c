//! WGSL's integer arithmetic against the reference's.

use std::fmt::Debug;

use super::any_context;
use crate::ElementType;
use crate::exact::cases::{self, Cases};
use crate::kernel::wgsl::{Dialect, compose_text};
use crate::kernel::{Kernel, KernelId};
use crate::wait::block_on;

/// Runs a kernel that replaces each case with its result.
fn assert_computes<Case: bytemuck::Pod + Debug>(kernel: &str, cases: Cases<Case>) {
    let context = any_context();
    let (any, dialect) = (Kernel::new(KernelId::TopKSelect, 64), Dialect::for_vulkan(32, true));
    let wgsl = compose_text(kernel, &any, ElementType::F32, dialect);
    let (given, groups) = (bytemuck::cast_slice(&cases.given), cases.given.len() as u32 / 64);
    cases.assert_results(&block_on(context.driver.run_shader(&wgsl, given, groups)).unwrap());
}

const SAMPLING: &str = "
#import softmax/score
#import softmax/mass
#import sample/gumbel
@group(0) @binding(1) var<storage, read_write> cases: array<array<u32, 8>>;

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
    assert_computes(SAMPLING, cases::sampling());
}

const DISTANCES: &str = "
#import softmax/score
@group(0) @binding(1) var<storage, read_write> cases: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let given = cases[id.x];
    let best = max_score(Scale(given.x, given.y), given.z);
    cases[id.x] = vec4(min(near_distance(best, given.w), 47u << 24u));
}";

#[test]
fn low_words_give_the_distances_that_have_mass_at_any_scale() {
    assert_computes(DISTANCES, cases::near_distances());
}

const FLOATS: &str = "
#import base/float
@group(0) @binding(1) var<storage, read_write> cases: array<vec4<u32>>;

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
    assert_computes(FLOATS, cases::floats());
}
