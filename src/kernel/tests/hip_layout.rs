//! Makes `hip/lib/base/layout.h`.

use crate::BlockFormat;
use crate::ElementType::{Bf16, F16, F32};
use crate::exact::{fixed::LOG_RATIO, mass::EXP2, transform::RISING_EXP2};
use crate::kernel::arguments::{LAYOUT, Place};
use crate::kernel::constant::{self, named};
use crate::kernel::hip::WORDS_AT_ONCE;
use crate::kernel::tuning::*;
use crate::kernel::{Constant, Role, format, params, slot};

/// The constants that only HIP has.
pub(super) fn own_constants() -> Vec<(String, u32)> {
    let mut all = Vec::from(named![STREAM_THREADS MOST_TOP_K_THREADS SAMPLER_THREADS MAX_OCTETS
        LARGEST_TILE SHORT_ROW RECORD_QUADS MOST_LISTED_CHUNKS NATIVE_VALUE_SPAN WAVE_K SORT_BLOCK TRANSFORM_TILE MATVEC_THREADS NATIVE_MATRIX_TILE SCORE_LANES MIX_LANES ATTENTION_TILE]);
    let elements = [F32, F16, Bf16].map(|element| (format!("ELEMENT_{element:?}"), element as u32));
    let formats = BlockFormat::ALL.into_iter().flat_map(|own| {
        let words = head_sharing(own).words_on_rdna;
        [(format!("FORMAT_{own}"), format::number(own)), (format!("{own}_WORDS"), words)]
    });
    all.extend(
        elements.into_iter().chain(formats).map(|(name, value)| (name.to_uppercase(), value)),
    );
    all.push(("MARKOV_LANES".into(), MARKOV_SHARING.lanes));
    all.push(("MARKOV_WORDS".into(), MARKOV_SHARING.words_on_rdna));
    all
}

fn field_name(constant: &Constant) -> String {
    format!("{constant:?}").to_lowercase()
}

pub(super) fn constant_fields() -> impl Iterator<Item = String> {
    LAYOUT.constants.iter().flatten().map(|(constant, _)| field_name(constant))
}

pub(super) fn param_fields() -> impl Iterator<Item = &'static str> {
    LAYOUT.params.iter().flatten().map(|&(number, _)| params::FIELDS[number])
}

fn members<Field>(places: &[Place<Field>], declare: impl Fn(&Field) -> String) -> String {
    let member = |place: &Place<Field>| {
        let fields = Vec::from_iter(place.iter().map(|(field, _)| declare(field) + ";"));
        match &fields[..] {
            [alone] => format!("    {alone}\n"),
            _ => format!("    union {{ {} }};\n", fields.join(" ")),
        }
    };
    places.iter().map(member).collect()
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
    for (name, coefficients) in
        [("LogRatio", &LOG_RATIO[..]), ("Exp2", &EXP2), ("RisingExp2", &RISING_EXP2)]
    {
        let list: Vec<_> = coefficients.iter().map(i32::to_string).collect();
        text += &format!("using {name} = Polynomial<{}>;\n", list.join(", "));
    }

    let pointers = members(&LAYOUT.pointers, |role: &Role| {
        let access = if role.is_written() { "" } else { "const " };
        format!("{access}{}* {}", role.pointee(), role.name())
    });
    let constants = members(&LAYOUT.constants, |name| format!("u32 {}", field_name(name)));
    for (name, fields) in [
        ("Params", members(&LAYOUT.params, |&number| format!("u32 {}", params::FIELDS[number]))),
        ("Constants", format!("    u32 element;\n{constants}")),
        ("Arguments", pointers + "    Params params;\n    Constants constants;\n"),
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
