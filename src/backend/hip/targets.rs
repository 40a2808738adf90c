//! The code objects and the PTX that were built in, and which of them fits a card.

use super::api::Platform::{self, Cuda, Rocm};
use super::devices::Card;
use crate::Result;

/// An ELF file is read in place.
#[repr(C, align(64))]
struct Aligned<Bytes: ?Sized>(Bytes);

static CODE_OBJECTS: &[(&str, &Aligned<[u8]>)] =
    include!(concat!(env!("OUT_DIR"), "/code_objects.rs"));
/// Empty if the build has none.
static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/module.ptx"));

#[derive(Clone, Copy)]
pub(super) enum Code {
    Object(&'static [u8]),
    Ptx(&'static str),
}

impl std::fmt::Debug for Code {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(if matches!(self, Self::Ptx(_)) { "Ptx" } else { "Object" })
    }
}

/// The cards that each generic target serves, by the start of their own targets' names.
const FAMILIES: [(&str, &str); 15] = [
    ("gfx900", "gfx9-generic"),
    ("gfx902", "gfx9-generic"),
    ("gfx904", "gfx9-generic"),
    ("gfx906", "gfx9-generic"),
    ("gfx909", "gfx9-generic"),
    ("gfx90c", "gfx9-generic"),
    ("gfx942", "gfx9-4-generic"),
    ("gfx950", "gfx9-4-generic"),
    ("gfx101", "gfx10-1-generic"),
    ("gfx103", "gfx10-3-generic"),
    ("gfx110", "gfx11-generic"),
    ("gfx115", "gfx11-generic"),
    ("gfx117", "gfx11-7-generic"),
    ("gfx120", "gfx12-generic"),
    ("gfx125", "gfx12-5-generic"),
];

const FIRST_RUNTIME_WITH_GENERICS: (i32, i32) = (6, 4);

/// Those of `build.rs`'s PTX: its compute capability, and the first CUDA to read its version.
const FIRST_CAPABILITY: u32 = 80;
const FIRST_CUDA: (i32, i32) = (11, 8);

/// A build with no kernels for a platform has no use for its runtime.
pub(super) fn require_any(platform: Platform) -> Result<()> {
    let none = "this build of wavepick has no kernels for";
    let advice = "install clang 19 or later and its lld, and build it again";
    Err(platform.unavailable(match platform {
        Rocm if CODE_OBJECTS.is_empty() => format!("{none} AMD's cards; {advice}"),
        Cuda if !cfg!(feature = "cuda") => {
            "this build of wavepick does not include it; build with `--features cuda`".into()
        }
        Cuda if PTX.is_empty() => format!("{none} NVIDIA's cards; {advice}"),
        _ => return Ok(()),
    }))
}

pub(super) fn code(platform: Platform, card: &Card) -> Result<Code> {
    if platform == Rocm {
        return code_object(card).map(Code::Object);
    }
    let Card { name, target, runtime: (major, minor), .. } = card;
    let capability = target.trim_start_matches("sm_").parse().unwrap_or(0);
    if FIRST_CAPABILITY > capability {
        let advice =
            format!("the kernels need sm_{FIRST_CAPABILITY} or later, so use it through Vulkan");
        return Err(Cuda.unavailable(format!("{name} ({target}) is too old; {advice}")));
    }
    if card.runtime < FIRST_CUDA {
        let needed = format!("{}.{}", FIRST_CUDA.0, FIRST_CUDA.1);
        return Err(Cuda.unavailable(format!(
            "its driver is for CUDA {major}.{minor}, and the kernels need {needed}"
        )));
    }
    Ok(Code::Ptx(PTX))
}

/// The PTX with every other kernel left out, as a C string. The driver compiles all that it is given,
/// and a program needs few of them.
pub(super) fn one_kernel(all: &str, symbol: &str) -> String {
    let mut parts = all.split("\n.visible .entry ");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.strip_prefix(symbol).is_some_and(|rest| rest.starts_with('(')) {
            true => text.extend(["\n.visible .entry ", part]),
            // Declarations lie between the kernels.
            false => text.extend(part.split_once("\n}").map(|(_, after)| after)),
        }
    }
    text + "\0"
}

/// The choice is made here, as some runtimes abort the process when nothing in a bundle fits.
fn code_object(card: &Card) -> Result<&'static [u8]> {
    let built = |target: &str| CODE_OBJECTS.iter().find(|(name, _)| *name == target);
    let family = FAMILIES.iter().find(|(start, _)| card.target.starts_with(start));
    let generic = family.and_then(|(_, generic)| built(generic));
    let loads_generics = card.runtime >= FIRST_RUNTIME_WITH_GENERICS;
    if let Some((_, object)) = built(&card.target).or(generic.filter(|_| loads_generics)) {
        return Ok(&object.0);
    }
    let Card { name, target, .. } = card;
    if ["gfx6", "gfx7", "gfx8"].iter().any(|start| target.starts_with(start)) {
        let advice = "the kernels need gfx900 or later, so use it through Vulkan";
        return Err(Rocm.unavailable(format!("{name} ({target}) is too old for HIP; {advice}")));
    }
    // The setting replaces the list, so the advice keeps the other cards' targets.
    let targets: Vec<_> = CODE_OBJECTS.iter().map(|(name, _)| *name).collect();
    let (major, minor) = FIRST_RUNTIME_WITH_GENERICS;
    let or_upgrade = generic.map(|_| format!(", or use ROCm {major}.{minor} or later"));
    Err(Rocm.unavailable(format!(
        "no kernels were built for {name} ({target}); \
         build again with WAVEPICK_HIP_TARGETS={},{target}{}",
        targets.join(","),
        or_upgrade.unwrap_or_default(),
    )))
}
