//! Builds a kernel's WGSL: generated declarations, then its file and those that it imports.

mod directives;
mod files;
pub(crate) mod packed;

use super::binding::{Binding, PARAMS_BINDING, ROW_TALLIES, TALLIES_BINDING};
use super::role::View;
use super::{Constant, Family, Kernel, KernelId, Role, constant, params, slot};
use crate::ElementType;
use crate::exact::{fixed::LOG_RATIO, mass::EXP2, transform::RISING_EXP2};
pub(super) use directives::expand;
pub(super) use files::file;

/// What a context changes in every kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    /// The widest subgroup that a pipeline may get.
    pub max_lanes: u32,
    /// Whether subgroups of that width are emulated in workgroup memory.
    pub is_emulated: bool,
    pub pooled: bool,
    pub target: Target,
    /// Whether a kernel has only [four storage bindings](packed).
    pub packs: bool,
}

/// What compiles the WGSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// naga, to SPIR-V. Control flow has only to be uniform, with no proof of that.
    Vulkan,
    /// naga, to HLSL or MSL. WGSL's own rules hold, as some compilers of those have the same.
    Translated,
    /// A browser, which also wants subgroups enabled by a directive that naga refuses.
    Browser,
}

impl Dialect {
    pub fn for_vulkan(max_lanes: u32, is_emulated: bool) -> Self {
        Self { max_lanes, is_emulated, pooled: false, target: Target::Vulkan, packs: false }
    }

    /// A browser lets no two writable bindings overlap, as pooled views of the logits would.
    fn has_one_view(self) -> bool {
        self.packs || (self.pooled && self.target != Target::Vulkan)
    }

    /// Those of a kernel's bindings that hold the caller's own ranges.
    pub fn bindings(self, kernel: &Kernel) -> impl Iterator<Item = Binding> + use<> {
        let family = kernel.roles();
        kernel.bindings().filter(move |binding| {
            let is_second_view = binding.role == Role::Logits && binding.view == View::Quads;
            !(is_second_view && self.has_one_view() || self.packs && family.packs(binding.role))
        })
    }

    /// The roles that a kernel finds in the packed buffer.
    pub fn packed_roles(self, kernel: &Kernel) -> impl Iterator<Item = Role> + use<> {
        let (family, roles) = (kernel.roles(), kernel.bindings().map(|binding| binding.role));
        roles.filter(move |&role| self.packs && family.packs(role))
    }
}

pub(crate) fn compose(kernel: &Kernel, element: ElementType, dialect: Dialect) -> String {
    let text = file(kernel.id.path()).expect("only a native device plans a native kernel");
    compose_text(text, kernel, element, dialect)
}

pub(crate) fn compose_text(
    text: &str,
    kernel: &Kernel,
    element: ElementType,
    dialect: Dialect,
) -> String {
    let constants = constants(kernel, element, dialect);
    let mut wgsl = String::new();
    if kernel.id == KernelId::HeadMatmul {
        wgsl += "enable f16;\nenable wgpu_cooperative_matrix;\n";
    }
    if dialect.target == Target::Browser && !dialect.is_emulated {
        wgsl += "enable subgroups;\n";
    }
    for (name, value) in &constants {
        wgsl.extend(value.map(|value| format!("const {name} = {value}u;\n")));
    }
    for (name, coefficients) in
        [("LOG_RATIO", &LOG_RATIO[..]), ("EXP2", &EXP2), ("RISING_EXP2", &RISING_EXP2)]
    {
        let list: String = coefficients.iter().map(|value| format!("{value}i, ")).collect();
        wgsl += &format!("const {name} = array({list});\n");
    }
    wgsl += &struct_of_words("Params", params::FIELDS.iter().copied());
    wgsl += &struct_of_words("SlotHeader", slot::fields());
    wgsl += &bindings(kernel, element, dialect);
    if kernel.id.family() == Family::Gather {
        wgsl += &slot_word_store();
    } else if kernel.bindings().any(|binding| binding.role == Role::Slots) {
        wgsl += &slot_accessors();
    }
    let mut body = expand(text, &constants).expect("a test expands every file");
    if dialect.target == Target::Vulkan {
        body = body.replace("as_uniform(", "(");
    }
    if dialect.packs {
        let is_packed = |own: &Binding| dialect.packed_roles(kernel).any(|role| role == own.role);
        body = packed::rewrite(body, &Vec::from_iter(declared(kernel, element).filter(is_packed)));
    }
    wgsl + &body
}

/// Every constant that a shader may name, with its value if this kernel has one.
pub(super) fn constants(
    kernel: &Kernel,
    element: ElementType,
    dialect: Dialect,
) -> Vec<(String, Option<u32>)> {
    let (id, family) = (kernel.id, kernel.id.family());
    let element = if kernel.has(Constant::TRANSFORMED) { ElementType::F32 } else { element };
    // An adjusted logit is an f32, as are a range's bar and a shard's offer, so the others must rank as f32 too.
    let stages = [Constant::ADJUSTED, Constant::RANGED, Constant::SHARDED];
    let adjusts = stages.iter().any(|&stage| kernel.has(stage))
        || !matches!(family, Family::TopK | Family::Sample | Family::Drafts | Family::Head);
    let keys = if adjusts { ElementType::F32 } else { element };
    let derived = [
        ("ELEMENT_BYTES", element.bytes() as u32),
        ("IS_F16", (element == ElementType::F16).into()),
        ("KEY_BYTES", keys.bytes() as u32),
        ("SIGN_BIT", keys.sign_bit()),
        ("INFINITY_BITS", keys.infinity_bits()),
        ("EMULATED_LANES", if dialect.is_emulated { dialect.max_lanes } else { 0 }),
        ("MOST_LANE_BITS", dialect.max_lanes.next_power_of_two().ilog2()),
        ("IS_TOP_K", (family == Family::TopK).into()),
        ("HAS_LOG_SUM_EXP", matches!(family, Family::TopK | Family::Winners).into()),
        ("MERGES", (family == Family::Merge).into()),
        ("IS_HEAD", (family == Family::Head).into()),
        ("NARROW_ELEMENTS", (element != ElementType::F32).into()),
        ("ROW_TALLIES", ROW_TALLIES),
        ("COUNT_BITS", super::tuning::COUNT_BITS),
        ("READS_DRAFTS", (id.reads_drafts() || kernel.has(Constant::TREES)).into()),
        ("ONE_VIEW", (kernel.is_narrow() || dialect.has_one_view()).into()),
        ("PORTABLE", (dialect.target != Target::Vulkan).into()),
        ("SCRATCH_QUADS", (kernel.scratch() == View::Quads).into()),
        ("SCRATCH_ATOMICS", (kernel.scratch() == View::Atomics).into()),
    ];
    let always = derived.into_iter().chain(kernel.format_switches());
    let always = always.map(|(name, value)| (name.to_owned(), value));
    let in_wgsl = Constant::ALL.iter().filter(|&&constant| constant != Constant::FORMAT);
    let planned = in_wgsl.map(|&constant| {
        let is_declared = constant.is_switch() || kernel.has(constant);
        (format!("{constant:?}"), is_declared.then(|| kernel.value(constant)))
    });
    let always = always.chain(constant::shared());
    always.map(|(name, value)| (name, Some(value))).chain(planned).collect()
}

fn struct_of_words<'a>(name: &str, fields: impl Iterator<Item = &'a str>) -> String {
    let fields: String = fields.map(|field| format!("{field}: u32, ")).collect();
    format!("struct {name} {{ {fields}}}\n")
}

/// The bindings that a kernel's text may name, each with the view that it takes.
fn declared(kernel: &Kernel, element: ElementType) -> impl Iterator<Item = Binding> {
    // A kernel still imports code that names the usual bindings which its own replace.
    let (family, more): (_, &[_]) = match kernel.id.family() {
        Family::Offer | Family::Probe | Family::Merge => (Family::Sample, &[Family::Probe]),
        Family::Winners => (Family::Winners, &[Family::TopK]),
        family => (family, &[]),
    };
    let mut all = Vec::from_iter(Binding::all(family, false));
    for own in kernel.bindings().chain(more.iter().flat_map(|&other| Binding::all(other, false))) {
        all.extend(all.iter().all(|other| other.role != own.role).then_some(own));
    }
    all.into_iter().map(move |binding| {
        let view = match binding.role {
            Role::Scratch => kernel.scratch(),
            Role::Record if kernel.id == KernelId::Weigh => View::Atomics,
            Role::Weights if kernel.has_unaligned_blocks() => View::Words,
            Role::Hidden if element != ElementType::F32 => View::Pairs,
            _ => binding.view,
        };
        Binding { view, ..binding }
    })
}

/// Each has its role's name, but for `logit_quads`.
fn bindings(kernel: &Kernel, element: ElementType, dialect: Dialect) -> String {
    let mut wgsl = format!("@group(0) @binding({PARAMS_BINDING}) var<uniform> params: Params;\n");
    if kernel.has(Constant::HANDS_OVER) {
        wgsl += &format!("@group(0) @binding({TALLIES_BINDING}) ");
        wgsl += "var<storage, read_write> tallies: array<atomic<u64>>;\n";
    }
    for Binding { number, role, view, .. } in declared(kernel, element) {
        let name =
            if role == Role::Logits && view == View::Quads { "logit_quads" } else { role.name() };
        let access = if role.is_written() || dialect.pooled { "read_write" } else { "read" };
        let place = format!("@group(0) @binding({number})");
        wgsl += &format!("{place} var<storage, {access}> {name}: array<{}>;\n", view.element());
    }
    wgsl
}

/// A header is loaded and stored four words at a time, and its counters lie in the first four.
fn slot_accessors() -> String {
    let quads = 0..slot::Header::WORDS / 4;
    let loads = quads.clone().map(|at| format!("let q{at} = slots[first + {at}u]; "));
    let words = slot::fields().zip(0..).map(|(_, at)| format!("q{}[{}], ", at / 4, at % 4));
    let store = |at: usize| {
        let fields = slot::fields().map(|field| format!("header.{field}, "));
        let words = fields.chain(std::iter::repeat("0u, ".into())).skip(4 * at).take(4);
        format!("slots[first + {at}u] = vec4({}); ", String::from_iter(words))
    };
    format!(
        "fn load_slot_header(first: u32) -> SlotHeader {{ {}return SlotHeader({}); }}\n\
         fn store_slot_counters(first: u32, header: SlotHeader) {{ {}}}\n\
         fn store_slot_header(first: u32, header: SlotHeader) {{ {}}}\n",
        String::from_iter(loads),
        String::from_iter(words),
        store(0),
        String::from_iter(quads.map(store)),
    )
}

fn slot_word_store() -> String {
    let stores = slot::fields()
        .zip(0..)
        .map(|(field, at)| format!("slots[first + {at}u] = header.{field}; "));
    format!(
        "fn store_slot_words(first: u32, header: SlotHeader) {{ {}}}\n",
        String::from_iter(stores)
    )
}
