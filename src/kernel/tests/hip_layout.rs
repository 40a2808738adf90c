//! Makes `hip/lib/base/layout.h`.

use crate::BlockFormat::*;
use crate::ElementType::{Bf16, F16, F32};
use crate::exact::{fixed::LOG_RATIO, mass::EXP2};
use crate::kernel::constant::{self, named};
use crate::kernel::hip::{CONSTANTS, WORDS_AT_ONCE};
use crate::kernel::tuning::*;
use crate::kernel::{Role, params, slot};

/// The constants that only HIP has.
pub(super) fn own_constants() -> Vec<(String, u32)> {
    let mut all = Vec::from(named![STREAM_THREADS MOST_TOP_K_THREADS SAMPLER_THREADS MAX_OCTETS
        LARGEST_TILE SHORT_ROW RECORD_QUADS MOST_LISTED_CHUNKS NATIVE_VALUE_SPAN WAVE_K SORT_BLOCK MATVEC_THREADS SCORE_LANES MIX_LANES ATTENTION_TILE]);
    let elements = [F32, F16, Bf16].map(|element| (format!("ELEMENT_{element:?}"), element as u32));
    let words = [Q4K, Q5K, Q6K, Q8_0]
        .map(|format| (format!("{format}_WORDS"), head_sharing(format).words_on_rdna));
    all.extend(elements.into_iter().chain(words).map(|(name, value)| (name.to_uppercase(), value)));
    all.push(("MARKOV_LANES".into(), MARKOV_SHARING.lanes));
    all.push(("MARKOV_WORDS".into(), MARKOV_SHARING.words_on_rdna));
    all
}

pub(super) fn constant_fields() -> impl Iterator<Item = String> {
    let planned = CONSTANTS.iter().map(|constant| format!("{constant:?}").to_lowercase());
    ["element".to_owned()].into_iter().chain(planned)
}

fn words(names: impl Iterator<Item = impl std::fmt::Display>) -> String {
    names.map(|name| format!("    u32 {name};\n")).collect()
}

#[test]
fn the_generated_layout_is_current() {
    let mut text = String::from(
        "// `src/kernel/` says what these mean. Each pointer is to its first row, or null.\n\
         #pragma once\n\n#include \"platform.h\"\n\n",
    );
    for (name, value) in constant::shared().into_iter().chain(own_constants()).chain(slot::places())
    {
        let value = if value > 0xFFFF { format!("{value:#X}") } else { value.to_string() };
        text += &format!("constexpr u32 {name} = {value};\n");
    }
    text += "\ntemplate <i32...> struct Polynomial {};\n";
    for (name, coefficients) in [("LogRatio", &LOG_RATIO[..]), ("Exp2", &EXP2[..])] {
        let list: Vec<_> = coefficients.iter().map(i32::to_string).collect();
        text += &format!("using {name} = Polynomial<{}>;\n", list.join(", "));
    }

    let pointers = Role::ALL.iter().map(|role| {
        let access = if role.is_written() { "" } else { "const " };
        format!("    {access}{}* {};\n", role.pointee(), role.name())
    });
    for (name, fields) in [
        ("Params", words(params::FIELDS.iter())),
        ("Constants", words(constant_fields())),
        (
            "Arguments",
            String::from_iter(pointers) + "    Params params;\n    Constants constants;\n",
        ),
        ("Words", format!("    u32* destination;\n    u32 count, words[{WORDS_AT_ONCE}];\n")),
    ] {
        text += &format!("\nstruct {name} {{\n{fields}}};\n");
    }
    text +=
        "\n// As quads, which the compiler loads together. It would load plain fields one by one.
struct SlotHeader {
    Quad quads[SLOT_HEADER_QUADS];

    DEVICE u32 operator[](u32 place) const { return quads[place / 4].word[place % 4]; }
};
";
    super::assert_generated("hip/lib/base/layout.h", &text);
}
