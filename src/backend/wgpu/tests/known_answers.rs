//! Each hazard of another API, played by a change to the kernels' text, has its device refused.

use super::{Context, ContextOptions, open};
use crate::{AttentionShape, Result};

fn open_with(fault: Option<[&'static str; 2]>) -> Result<Context> {
    open(&ContextOptions { poses_as_portable: true, fault, ..ContextOptions::new() })
}

#[track_caller]
fn assert_refused(right: &'static str, wrong: &'static str, reason: &str) {
    let found = open_with(Some([right, wrong])).unwrap_err().to_string();
    assert!(found.contains(reason), "{found}");
}

#[test]
fn a_sound_device_passes() {
    assert_eq!(open_with(None).unwrap().driver.shared.loses_nans.get(), None);
}

#[test]
fn a_kernel_that_does_not_compile_is_refused() {
    assert_refused("fn main(", "fn main((", "its kernels do not run (");
}

#[test]
fn subgroups_that_are_wider_than_a_scan_reaches_are_refused() {
    assert_refused("lane >= gap)", "lane >= gap && 2u * gap < lanes)", "wrong answer for top-k");
}

#[test]
fn fast_math_that_scales_before_it_subtracts_is_refused() {
    let wrong = "min(logit * scale, 3e38) - min(top_logit * scale, 3e38)";
    assert_refused("min(logit - top_logit, 0.0) * scale", wrong, "wrong answer for sampling");
}

#[test]
fn fast_math_that_takes_an_infinity_for_zero_is_refused() {
    let right = "bits - u32((bits & 0x7FFFFFFFu) == 0x7F800000u)";
    assert_refused(
        right,
        "bits * u32((bits & 0x7FFFFFFFu) != 0x7F800000u)",
        "wrong answer for attention",
    );
}

#[test]
fn fast_math_that_loses_a_nan_is_refused_only_attention() {
    let context = open_with(Some(["gaps, is_nan)", "vec4(0.0), is_nan)"])).unwrap();
    let refusal = context.prepare_attention(AttentionShape::new(1, 1, 4, 9)).unwrap_err();
    assert!(refusal.to_string().contains("fast-math loses NaNs"), "{refusal}");
}

#[test]
fn sums_that_round_by_their_place_in_the_batch_are_refused() {
    let wrong = "(sum.x + sum.y) + (sum.z + sum.w) * (1.0 + f32(first_token % 2u) * 0x1p-23f)";
    assert_refused("(sum.x + sum.y) + (sum.z + sum.w)", wrong, "wrong answer for the output head");
}
