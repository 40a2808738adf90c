//! Builds a kernel's WGSL from its file, the files that it imports, and its constants.
//!
//! A line may be one of these directives:
//!
//! - `#import name` pastes `shaders/lib/name.wgsl`, the first time only.
//! - `#if NAME`, `#else` and `#endif` keep lines when a constant is set and not 0. `#if !NAME` is
//!   the opposite.
//! - `#unroll i COUNT` to `#endunroll` repeats a block with `i` as a constant. Drivers keep an
//!   array in registers only when every index is constant, and WGSL has no way to ask for that.

use crate::ElementType;
use crate::exact::{fixed::LOG_RATIO, mass::EXP2};
use crate::plan::{Kernel, shared_constants};

macro_rules! files {
    ($folder:literal: $($stem:literal)*) => {
        &[$(($stem, include_str!(concat!("../../../", $folder, "/", $stem, ".wgsl")))),*]
    };
}

pub(super) const KERNELS: &[(&str, &str)] = files!("shaders":
    "argmax_finish" "argmax_reduce" "attention_mix" "attention_score" "head_product"
    "log_sum_finish" "log_sum_reduce" "markov_pick" "markov_score" "radix_clear" "radix_count"
    "radix_mark" "radix_scan" "radix_scatter" "report_reduce" "report_select" "run_maxima"
    "sample_finish" "sample_maxima" "sample_patch" "sample_prefix" "sample_race" "sample_select"
    "sample_survey" "top_k_quad" "top_k_select" "verify_accept" "winners_finish" "winners_merge"
    "winners_sort"
);

const LIBRARY: &[(&str, &str)] = files!("shaders/lib":
    "bins" "blocks" "blocks_halves" "blocks_q4_k" "blocks_q6_k" "blocks_q8_0" "chain" "compact"
    "direct" "draw" "entries" "fixed" "float" "held" "key" "kv" "list" "log_sum" "marks" "mass"
    "minimum" "noise" "output" "overlay" "params" "patching" "prefix" "product" "race" "radix"
    "rank" "ranked" "records" "report" "request" "results" "route" "row" "ruler" "runs" "score"
    "scratch_atomics" "scratch_quads" "scratch_words" "settle" "shortlist" "slot" "source"
    "standing" "stretch" "subgroup" "subgroup_emulated" "subgroup_native" "survey" "team" "tile"
    "touches" "trim" "weights" "window" "workgroup"
);

/// What a context changes in every kernel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    /// The widest subgroup that a pipeline may get.
    pub max_lanes: u32,
    /// Whether subgroups of that width are emulated in workgroup memory.
    pub is_emulated: bool,
    pub pooled: bool,
}

pub(super) fn compose(kernel: &Kernel, element: ElementType, dialect: Dialect) -> String {
    compose_text(file(KERNELS, kernel.name), kernel, element, dialect)
}

pub(super) fn compose_text(
    text: &str,
    kernel: &Kernel,
    element: ElementType,
    dialect: Dialect,
) -> String {
    // An adjusted logit is an f32, so the others must rank as f32 too.
    let adjusts = kernel.value("PATCHED") != 0 || kernel.value("F32_KEYS") != 0;
    let keys = if adjusts { ElementType::F32 } else { element };
    let mut constants = vec![
        ("ELEMENT_BYTES", element.bytes() as u32),
        ("IS_F16", (element == ElementType::F16).into()),
        ("KEY_BYTES", keys.bytes() as u32),
        ("SIGN_BIT", keys.sign_bit()),
        ("INFINITY_BITS", keys.infinity_bits()),
        ("EMULATED_LANES", if dialect.is_emulated { dialect.max_lanes } else { 0 }),
        ("MOST_LANE_BITS", dialect.max_lanes.next_power_of_two().ilog2()),
    ];
    constants.extend(shared_constants());
    constants.extend(&kernel.constants);

    let mut wgsl = String::new();
    for (name, value) in &constants {
        wgsl += &format!("const {name} = {value}u;\n");
    }
    for (name, coefficients) in [("LOG_RATIO", &LOG_RATIO[..]), ("EXP2", &EXP2[..])] {
        let list: Vec<_> = coefficients.iter().map(|value| format!("{value}i")).collect();
        wgsl += &format!("const {name} = array({});\n", list.join(", "));
    }
    let mut expander = Expander { constants, imported: Vec::new() };
    wgsl += &expander.block(&mut text.lines(), true).0;
    wgsl.replace("INPUT_ACCESS", if dialect.pooled { "read_write" } else { "read" })
}

/// The names come from this crate alone, and a test composes every kernel.
fn file(files: &[(&str, &'static str)], stem: &str) -> &'static str {
    files.iter().find(|(name, _)| *name == stem).expect("every shader file is listed").1
}

struct Expander {
    constants: Vec<(&'static str, u32)>,
    imported: Vec<String>,
}

impl Expander {
    fn value(&self, word: &str) -> Option<u32> {
        let constant = self.constants.iter().find(|(name, _)| *name == word);
        constant.map(|(_, value)| *value).or(word.parse().ok())
    }

    /// Expands lines up to the end of the enclosing block, and says whether `#else` ended it.
    /// A block that is not live is only skipped.
    fn block(&mut self, lines: &mut std::str::Lines, live: bool) -> (String, bool) {
        let mut wgsl = String::new();
        while let Some(line) = lines.next() {
            let directive = line.strip_prefix('#').unwrap_or_default();
            match directive.split_whitespace().collect::<Vec<_>>()[..] {
                ["else"] => return (wgsl, true),
                ["endif" | "endunroll"] => break,
                ["if", name] => {
                    let value = self.value(name.trim_start_matches('!')).unwrap_or(0);
                    let holds = (value != 0) != name.starts_with('!');
                    let (body, has_else) = self.block(lines, live && holds);
                    wgsl += &body;
                    if has_else {
                        wgsl += &self.block(lines, live && !holds).0;
                    }
                }
                ["unroll", index, count] => {
                    let body = self.block(lines, live).0;
                    let count = if live { self.value(count) } else { Some(0) };
                    for value in 0..count.expect("the planner sets every count") {
                        wgsl += &format!("{{ const {index} = {value}u;\n{body}}}\n");
                    }
                }
                _ if !live => {}
                ["import", stem] if self.imported.iter().any(|seen| seen == stem) => {}
                ["import", stem] => {
                    self.imported.push(stem.into());
                    wgsl += &self.block(&mut file(LIBRARY, stem).lines(), true).0;
                }
                _ => wgsl.extend([line, "\n"]),
            }
        }
        (wgsl, false)
    }
}
