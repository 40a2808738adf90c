//! The quick tier in a form that `compute-sanitizer` can follow: no graphs, and one case at a time.

use wavepick::conformance::{self, Profile, Subject, Tier};
use wavepick::{Backend, Picker};

#[test]
#[ignore = "scripts/check-hip-on-cuda runs it under each of the sanitizer's tools"]
fn the_quick_tier_passes_on_a_stream() {
    let picker = Picker::open(Backend::Hip).unwrap();
    let subjects = [Subject::new(picker.device(), Profile::Native).unwrap()];
    let mut passed = 0;
    conformance::run(&subjects, Tier::Quick, 1, |outcome| {
        assert_eq!(outcome.failure, None, "{}", outcome.case);
        passed += 1;
        println!("{passed}: {}", outcome.case);
    });
    assert!(passed > 1000);
}
