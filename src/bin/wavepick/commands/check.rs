//! `wavepick check`.

use std::collections::{BTreeMap, BTreeSet};

use crate::conformance::{self, Profile, Schedule, Subject, Tier};
use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::{DeviceInfo, probe::block_on};

use crate::arguments;
use crate::output::{Output, note, spinner};
use crate::report;
use crate::target::{Target, open_some};

/// How many failures the report repeats.
const MOST_NAMED: usize = 10;

pub fn run(arguments: &arguments::Check, target: &Target, out: &mut Output) -> Result<()> {
    let tier = if arguments.full { Tier::Full } else { Tier::Quick };
    let profiles = |device: &DeviceInfo| match &arguments.profile[..] {
        [] => Profile::of(device.backend, tier),
        asked => {
            let all = Profile::of(device.backend, Tier::Full).into_iter();
            all.filter(|profile| asked.contains(profile)).collect()
        }
    };
    let in_each_profile = |device: &DeviceInfo| -> wavepick::Result<Vec<_>> {
        profiles(device)
            .into_iter()
            .map(|profile| block_on(Subject::new(device, profile)))
            .collect()
    };
    let matches = target.devices_noting_hip()?.into_iter().map(|(_, device)| device);
    let matches: Vec<_> = matches.filter(|device| !profiles(device).is_empty()).collect();
    ensure!(!matches.is_empty(), "--profile names none that these devices have");
    let (mut devices, mut subjects, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for (device, own) in open_some(matches, usize::MAX, in_each_profile)? {
        for subject in own {
            note(format!(
                "checking {} ({}, {})",
                device.name,
                device.backend,
                subject.profile.name()
            ));
            subjects.push(subject);
            owners.push(devices.len());
        }
        devices.push(device);
    }

    let progress = spinner()?;
    let (mut counts, mut failures) = (BTreeMap::<_, [u32; 2]>::new(), Vec::new());
    let (operations, repeats) = (arguments.operations.clone(), arguments.repeat);
    let (workers, share) = (arguments.jobs.map(|jobs| jobs.get().into()), arguments.share);
    let schedule =
        Schedule { operations, tier, repeats, workers, share, no_extras: arguments.no_extras };
    conformance::run(&subjects, schedule, |outcome| {
        progress.set_message(outcome.case.clone());
        let [passed, failed] =
            counts.entry((owners[outcome.subject], outcome.operation)).or_default();
        let Some(failure) = outcome.failure else { return *passed += 1 };
        *failed += 1;
        let Subject { device, profile, .. } = &subjects[outcome.subject];
        let (name, backend, profile) = (&device.name, device.backend, profile.name());
        let failure =
            format!("FAILED on {name} ({backend}, {profile}): {}: {failure}", outcome.case);
        progress.suspend(|| note(&failure));
        failures.push(failure);
    });
    progress.finish_and_clear();

    ensure!(!counts.is_empty(), "--share leaves no case to run");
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
        let headings = ["device", "backend", "operation", "passed", "failed"].map(String::from);
        out.line(format_args!("{}\n", report::table(3, headings.into(), lines)))?;
        for failure in failures.iter().take(MOST_NAMED) {
            out.line(format_args!("- {failure}"))?;
        }
        let profiles = BTreeSet::from_iter(subjects.iter().map(|subject| subject.profile.name()));
        let (list, profiles) =
            (if arguments.full { "full" } else { "quick" }, Vec::from_iter(profiles));
        out.line(format_args!("- the {list} list, in the profiles: {}", profiles.join(", ")))?;
        out.line(report::versions(&devices))?;
    }
    ensure!(failures.is_empty(), "{} cases failed", failures.len());
    Ok(())
}
