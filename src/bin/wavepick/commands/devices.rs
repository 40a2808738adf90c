//! `wavepick devices`.

use anyhow::Result;
use serde_json::json;

use crate::output::Output;
use crate::report;
use crate::target::Target;

pub fn run(target: &Target, out: &mut Output) -> Result<()> {
    let devices = target.devices_noting_hip()?;
    if out.json {
        return devices.iter().try_for_each(|(number, device)| {
            let sizes = device.subgroup_sizes.as_ref().map(|sizes| [sizes.start(), sizes.end()]);
            out.line(json!({
                "number": number,
                "backend": device.backend.to_string(),
                "name": device.name,
                "kind": device.kind.to_string(),
                "driver": device.driver,
                "subgroup_sizes": sizes,
            }))
        });
    }
    let rows = devices.into_iter().map(|(number, device)| {
        let subgroups = device.subgroup_sizes.as_ref().map_or("-".into(), report::range);
        let (backend, kind) = (device.backend.to_string(), device.kind.to_string());
        vec![number.to_string(), backend, device.name, kind, subgroups, device.driver]
    });
    out.table(&[">device", "backend", "name", "kind", "subgroup", "driver"], rows)
}
