//! The conformance list, on the CPU and on Vulkan.

use wavepick::conformance::{self, Profile, Schedule, Subject, Tier};
use wavepick::{Backend, Picker};

fn assert_passes(subjects: &[Subject], tier: Tier) {
    let mut passed = vec![0; subjects.len()];
    let mut failures = Vec::new();
    conformance::run(subjects, Schedule::new(tier), |outcome| match outcome.failure {
        None => passed[outcome.subject] += 1,
        Some(failure) => {
            let Subject { device, profile, .. } = &subjects[outcome.subject];
            failures.push(format!("{} ({profile}): {}: {failure}", device.name, outcome.case));
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed.iter().all(|&count| count > 700), "too few cases ran: {passed:?}");
}

#[test]
fn every_backend_passes_the_quick_tier() {
    let gpu = Picker::open(Backend::Wgpu).expect("the tests need a Vulkan device");
    let mut subjects = vec![Subject::new(Picker::cpu().device(), Profile::Native).unwrap()];
    for &profile in Profile::of(Backend::Wgpu, Tier::Quick) {
        subjects.push(Subject::new(gpu.device(), profile).unwrap());
    }
    assert_passes(&subjects, Tier::Quick);
}

#[test]
#[ignore = "slow: scripts/check-all runs it for each of lavapipe's widths"]
fn lavapipe_passes_the_full_tier_at_the_chosen_width() {
    let bits: u32 = std::env::var("LP_NATIVE_VECTOR_WIDTH").unwrap().parse().unwrap();
    let lavapipe = wavepick::devices().into_iter().find(|device| device.name.contains("llvmpipe"));
    let lavapipe = lavapipe.expect("this test needs lavapipe");
    assert_eq!(lavapipe.subgroup_sizes, Some(bits / 32..=bits / 32));
    assert_passes(&[Subject::new(&lavapipe, Profile::Native).unwrap()], Tier::Full);
}
