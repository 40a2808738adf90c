//! The parts of the Markdown block that `check` and `bench` end with, to paste into a bug report.

use std::env::consts::{ARCH, OS};

use comfy_table::{CellAlignment, Table, presets};
use wavepick::DeviceInfo;

/// A table with names in its first `named` columns, and figures in the rest.
pub fn table(named: usize, headings: Vec<String>, lines: Vec<Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(headings).add_rows(lines);
    let figures = table.column_iter_mut().skip(named);
    figures.for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

/// A list of the cards with their drivers, and of what this program was built from.
pub fn versions(devices: &[DeviceInfo]) -> String {
    let card = |DeviceInfo { backend, name, driver, subgroup_sizes, .. }: &DeviceInfo| {
        let lanes = subgroup_sizes.as_ref().map(|sizes| format!("; {} lanes", range(sizes)));
        format!("- {backend}: {name} ({driver}{})\n", lanes.unwrap_or_default())
    };
    let compiler = option_env!("WAVEPICK_CLANG_VERSION");
    format!(
        "{}- wavepick {} on {ARCH} {OS}{}",
        String::from_iter(devices.iter().map(card)),
        env!("CARGO_PKG_VERSION"),
        compiler.map(|version| format!(", with native kernels by {version}")).unwrap_or_default(),
    )
}

pub fn range(sizes: &std::ops::RangeInclusive<u32>) -> String {
    match (sizes.start(), sizes.end()) {
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    }
}
