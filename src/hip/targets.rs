//! The code objects that were built in, and which of them fits a card.

use super::devices::{Card, unavailable};
use crate::Result;

/// An ELF file is read in place.
#[repr(C, align(64))]
struct Aligned<Bytes: ?Sized>(Bytes);

static CODE_OBJECTS: &[(&str, &Aligned<[u8]>)] =
    include!(concat!(env!("OUT_DIR"), "/code_objects.rs"));

/// The cards that each generic target serves, by the start of their own targets' names.
const FAMILIES: [(&str, &str); 4] = [
    ("gfx103", "gfx10-3-generic"),
    ("gfx110", "gfx11-generic"),
    ("gfx115", "gfx11-generic"),
    ("gfx120", "gfx12-generic"),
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
    let targets: Vec<_> = CODE_OBJECTS.iter().map(|(name, _)| *name).collect();
    let (major, minor) = FIRST_RUNTIME_WITH_GENERICS;
    let or_upgrade = generic.map(|_| format!(", or use ROCm {major}.{minor} or later"));
    Err(unavailable(format!(
        "no kernels were built for {name} ({target}), only for {}; \
         build again with WAVEPICK_HIP_TARGETS={target}{}",
        targets.join(", "),
        or_upgrade.unwrap_or_default(),
    )))
}
