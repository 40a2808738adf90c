//! The native kernels' source agrees with the planner.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::plans;
use crate::BlockFormat::*;
use crate::ElementType::{Bf16, F16, F32};
use crate::exact::{fixed::LOG_RATIO, mass::EXP2};
use crate::plan::native::{CONSTANTS, POINTERS, Variant, WORDS_AT_ONCE, capabilities};
use crate::plan::role::Role;
use crate::plan::teams::{Product, Teams};
use crate::plan::{params, shared_constants, tuning};

fn layout_header() -> String {
    let mut text = String::from(
        "// What the host and the kernels agree on. A test makes this file from `src/plan/`, and fails\n\
         // when it is stale: run `WAVEPICK_REWRITE_LAYOUT=1 cargo test --lib layout`.\n\
         //\n\
         // `shaders/lib/params.wgsl` explains the params. Each pointer is to its first row, or null.\n\
         #pragma once\n\n#include \"platform.h\"\n\n",
    );
    let native = [
        ("ELEMENT_F32", F32 as u32),
        ("ELEMENT_F16", F16 as u32),
        ("ELEMENT_BF16", Bf16 as u32),
        ("STREAM_THREADS", tuning::STREAM_THREADS),
        ("MOST_TOP_K_THREADS", tuning::MOST_TOP_K_THREADS),
        ("SAMPLER_THREADS", tuning::SAMPLER_THREADS),
        ("MAX_OCTETS", tuning::MAX_OCTETS),
        ("VALUE_SPAN", tuning::NATIVE_VALUE_SPAN),
        ("WAVE_K", tuning::WAVE_K),
        ("SORT_BLOCK", tuning::SORT_BLOCK),
    ];
    let (device, scores, mixing) = (capabilities(32), Teams::FOR_SCORES, Teams::FOR_MIXING);
    let products = [Q4K, Q5K, Q6K, Q8_0]
        .map(|format| (format.to_string(), Product::for_head(format, &device)));
    let products = products.into_iter().chain([("MARKOV".into(), Product::for_markov(&device))]);
    let products = products.flat_map(|(name, product)| {
        [(format!("{name}_TEAM"), product.members), (format!("{name}_WORDS"), product.words)]
    });
    let teams = [
        ("TEAM_THREADS", tuning::TEAM_THREADS),
        ("SCORE_TEAM", scores.members),
        ("SCORE_TILE", scores.tile),
        ("MIX_TEAM", mixing.members),
        ("MIX_TILE", mixing.tile),
    ];
    let named = shared_constants().into_iter().chain(native).chain(teams);
    for (name, value) in named.map(|(name, value)| (name.to_owned(), value)).chain(products) {
        let value = if value > 0xFFFF { format!("{value:#X}") } else { value.to_string() };
        writeln!(text, "constexpr u32 {name} = {value};").unwrap();
    }

    text += "\ntemplate <i32...> struct Polynomial {};\n";
    for (name, coefficients) in [("LogRatio", &LOG_RATIO[..]), ("Exp2", &EXP2[..])] {
        let list: Vec<_> = coefficients.iter().map(i32::to_string).collect();
        writeln!(text, "using {name} =\n    Polynomial<{}>;", list.join(", ")).unwrap();
    }

    let words = |names: &[&str]| -> String {
        names.iter().map(|name| format!("    u32 {};\n", name.to_lowercase())).collect()
    };
    let pointer = |role: Role| {
        let element = match role {
            Role::Logits | Role::Values | Role::Weights | Role::Embeddings => "u8",
            Role::Hidden | Role::Output | Role::Queries | Role::Kv | Role::Sinks => "float",
            Role::Starts | Role::Lengths => "i32",
            _ => "u32",
        };
        format!(
            "    {}{element}* {};\n",
            if role.is_written() { "" } else { "const " },
            role.name()
        )
    };
    let structs = [
        ("Params", words(params::FIELDS)),
        ("Constants", words(&["element", "rows"]) + &words(&CONSTANTS)),
        (
            "Arguments",
            POINTERS.map(pointer).concat() + "    Params params;\n    Constants constants;\n",
        ),
        (
            "Words",
            format!("    u32* destination;\n    u32 count;\n    u32 words[{WORDS_AT_ONCE}];\n"),
        ),
    ];
    structs
        .iter()
        .fold(text, |text, (name, fields)| format!("{text}\nstruct {name} {{\n{fields}}};\n"))
}

#[test]
fn the_layout_header_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/hip/lib/layout.h");
    if std::env::var_os("WAVEPICK_REWRITE_LAYOUT").is_some() {
        std::fs::write(path, layout_header()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == layout_header(),
        "{path} says how to renew it"
    );
}

#[test]
fn the_module_has_exactly_the_variants_that_plans_ask_for() {
    let mut planned = BTreeSet::new();
    for device in [32, 64].map(capabilities) {
        for step in plans(&device).into_iter().flat_map(|(.., plan)| plan.steps) {
            let Variant { symbol, threads, lds_bytes, .. } = Variant::new(&step.kernel, F32);
            let most_threads = match step.kernel.name {
                "top_k_select" => tuning::MOST_TOP_K_THREADS,
                "sample_prefix" | "sample_select" => tuning::SAMPLER_THREADS,
                _ => tuning::STREAM_THREADS,
            };
            assert!(threads <= most_threads && threads % device.max_lanes == 0, "{step:?}");
            assert!(lds_bytes <= 8 * tuning::LONGEST_NATIVE_LIST, "{step:?}");
            // The native kernels size two lists for themselves.
            let capacity = step.kernel.value("CAPACITY");
            match step.kernel.name {
                "sample_prefix" => assert_eq!(capacity, 2 * tuning::SAMPLER_THREADS),
                _ if step.kernel.value("RANK_BY_COUNTING") == 1 => {
                    assert!(capacity <= most_threads)
                }
                _ => {}
            }
            planned.insert(symbol);
        }
    }
    let lines = include_str!("../../../hip/module.hip").lines();
    let declared =
        lines.filter_map(|line| Some(line.strip_prefix("KERNEL(")?.split_once(',')?.0.into()));
    assert_eq!(planned, declared.collect());
}
