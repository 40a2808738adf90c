//! The code objects that were built in, and which of them fits a card.

use super::devices::{Card, unavailable};
use crate::Result;

/// An ELF file is read in place.
#[repr(C, align(64))]
struct Aligned<Bytes: ?Sized>(Bytes);

static CODE_OBJECTS: &[(&str, &Aligned<[u8]>)] =
    include!(concat!(env!("OUT_DIR"), "/code_objects.rs"));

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

/// The choice is made here, as some runtimes abort the process when nothing in a bundle fits.
pub(super) fn code_object(card: &Card) -> Result<&'static [u8]> {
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
        return Err(unavailable(format!("{name} ({target}) is too old for HIP; {advice}")));
    }
    // The setting replaces the list, so the advice keeps the other cards' targets.
    let targets: Vec<_> = CODE_OBJECTS.iter().map(|(name, _)| *name).collect();
    let (major, minor) = FIRST_RUNTIME_WITH_GENERICS;
    let or_upgrade = generic.map(|_| format!(", or use ROCm {major}.{minor} or later"));
    Err(unavailable(format!(
        "no kernels were built for {name} ({target}); \
         build again with WAVEPICK_HIP_TARGETS={},{target}{}",
        targets.join(","),
        or_upgrade.unwrap_or_default(),
    )))
}
