//! The quick tier of the conformance list, on the CPU and on the best Vulkan device.

use wavepick::conformance::{self, Profile, Subject, Tier};
use wavepick::{Backend, Picker};

#[test]
fn every_backend_passes_the_quick_tier() {
    let gpu = Picker::open(Backend::Wgpu).expect("the tests need a Vulkan device");
    let mut subjects = vec![Subject::new(Picker::cpu().device(), Profile::Native).unwrap()];
    for &profile in Profile::of(Tier::Quick) {
        subjects.push(Subject::new(gpu.device(), profile).unwrap());
    }

    let mut passed = vec![0; subjects.len()];
    let mut failures = Vec::new();
    conformance::run(&subjects, Tier::Quick, 1, |outcome| match outcome.failure {
        None => passed[outcome.subject] += 1,
        Some(failure) => {
            let Subject { device, profile, .. } = &subjects[outcome.subject];
            failures.push(format!("{} ({profile}): {}: {failure}", device.name, outcome.case));
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed.iter().all(|&count| count > 700), "too few cases ran: {passed:?}");
}
