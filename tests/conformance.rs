//! The conformance list, on the CPU and on Vulkan.

use wavepick::conformance::{self, Profile, Schedule, Subject, Tier};
use wavepick::{Backend, Picker};

fn assert_passes(subjects: &[Subject], schedule: Schedule) {
    let mut passed = vec![0; subjects.len()];
    let shares = schedule.share.1;
    let mut failures = Vec::new();
    conformance::run(subjects, schedule, |outcome| match outcome.failure {
        None => passed[outcome.subject] += 1,
        Some(failure) => {
            let Subject { device, profile, .. } = &subjects[outcome.subject];
            failures.push(format!("{} ({profile}): {}: {failure}", device.name, outcome.case));
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed.iter().all(|&count| count * shares > 700), "too few cases ran: {passed:?}");
}

fn vulkan(profile: Profile) -> Subject {
    let gpu = Picker::open(Backend::Wgpu).expect("the tests need a Vulkan device");
    Subject::new(gpu.device(), profile).unwrap()
}

#[test]
fn the_quick_tier_passes_on_the_cpu_and_on_vulkan() {
    let cpu = Subject::new(Picker::cpu().device(), Profile::Native).unwrap();
    assert_passes(&[cpu, vulkan(Profile::Native)], Schedule::new(Tier::Quick));
}

/// Compiling for the rest takes lavapipe minutes, so scripts/check-all runs those.
#[test]
fn the_quick_tier_passes_at_64_emulated_lanes_in_every_thirteenth_case() {
    let schedule = Schedule { share: (0, 13), ..Schedule::new(Tier::Quick) };
    assert_passes(&[vulkan(Profile::Emulated(64))], schedule);
}

#[test]
#[ignore = "slow: scripts/check-all runs it for each of lavapipe's widths"]
fn lavapipe_passes_the_full_tier_at_the_chosen_width() {
    let bits: u32 = std::env::var("LP_NATIVE_VECTOR_WIDTH").unwrap().parse().unwrap();
    let lavapipe = wavepick::devices().into_iter().find(|device| device.name.contains("llvmpipe"));
    let lavapipe = lavapipe.expect("this test needs lavapipe");
    assert_eq!(lavapipe.subgroup_sizes, Some(bits / 32..=bits / 32));
    assert_passes(&[Subject::new(&lavapipe, Profile::Native).unwrap()], Schedule::new(Tier::Full));
}

#[cfg(feature = "wgpu30")]
#[test]
fn the_quick_tier_passes_on_wgpu_30() {
    assert_passes(&[vulkan(Profile::Wgpu30)], Schedule::new(Tier::Quick));
}
