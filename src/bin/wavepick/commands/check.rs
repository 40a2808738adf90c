//! `wavepick check`.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::DeviceInfo;
use wavepick::conformance::{self, Profile, Schedule, Subject, Tier};

use crate::arguments;
use crate::output::{Output, note, spinner};
use crate::target::{Target, open_some};

pub fn run(arguments: &arguments::Check, target: &Target, out: &mut Output) -> Result<()> {
    let tier = if arguments.full { Tier::Full } else { Tier::Quick };
    let in_each_profile = |device: &DeviceInfo| -> wavepick::Result<Vec<_>> {
        Profile::of(device.backend, tier)
            .iter()
            .map(|&profile| Subject::new(device, profile))
            .collect()
    };
    let matches = target.devices_noting_hip()?.into_iter().map(|(_, device)| device);
    let (mut devices, mut subjects, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for (device, own) in open_some(matches, usize::MAX, in_each_profile)? {
        for subject in own {
            note(format!("checking {} ({}, {})", device.name, device.backend, subject.profile));
            subjects.push(subject);
            owners.push(devices.len());
        }
        devices.push(device);
    }

    let progress = spinner()?;
    let mut counts = BTreeMap::<_, [u32; 2]>::new();
    let (operations, repeats) = (arguments.operations.clone(), arguments.repeat);
    let schedule = Schedule { operations, repeats, ..Schedule::new(tier) };
    conformance::run(&subjects, schedule, |outcome| {
        progress.set_message(outcome.case.clone());
        let [passed, failed] =
            counts.entry((owners[outcome.subject], outcome.operation)).or_default();
        let Some(failure) = outcome.failure else { return *passed += 1 };
        *failed += 1;
        let Subject { device, profile, .. } = &subjects[outcome.subject];
        progress.suspend(|| {
            note(format!("FAILED on {} ({profile}): {}: {failure}", device.name, outcome.case))
        });
    });
    progress.finish_and_clear();

    let mut lines = Vec::new();
    for (&(place, operation), &[passed, failed]) in &counts {
        let (name, backend) = (&devices[place].name, devices[place].backend.to_string());
        if out.json {
            out.line(json!({
                "op": operation,
                "backend": backend,
                "passed": passed,
                "failed": failed,
                "device": name,
            }))?;
        }
        lines.push(vec![
            name.clone(),
            backend,
            operation.into(),
            passed.to_string(),
            failed.to_string(),
        ]);
    }
    if !out.json {
        out.table(&["device", "backend", "operation", ">passed", ">failed"], lines)?;
    }
    let failed: u32 = counts.values().map(|[_, failed]| failed).sum();
    ensure!(failed == 0, "{failed} cases failed");
    Ok(())
}
