//! What the host asks of `sample/edit`. It lies in that kernel's scratch, and the tokens to append
//! follow it. A word here, such as `added`, is at `EDIT_ADDED`.

macro_rules! edit {
    ($($(#[$doc:meta])* $field:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct Edit {
            $($(#[$doc])* pub $field: u32,)*
        }

        const FIELDS: &[&str] = &[$(stringify!($field)),*];
    };
}

edit! {
    /// The slot that is read, and the one that is written. Where they differ, it is a fork.
    source target
    /// A fork's.
    stream
    /// The most tokens to keep.
    kept
    /// How many tokens to append, and how many of the last of those are listed.
    added listed
    last_token
    /// Whether a fork, or a truncation that removes a token, takes this seed.
    reseeds seed_low seed_high
}

impl Edit {
    pub const WORDS: usize = FIELDS.len();

    /// One that changes nothing.
    pub fn of(slot: usize) -> Self {
        Self { source: slot as u32, target: slot as u32, kept: u32::MAX, ..Self::default() }
    }

    pub fn with_seed(self, seed: Option<u64>) -> Self {
        let (reseeds, seed) = (seed.is_some().into(), seed.unwrap_or(0));
        Self { reseeds, seed_low: seed as u32, seed_high: (seed >> 32) as u32, ..self }
    }
}

pub(super) fn constants() -> impl Iterator<Item = (String, u32)> {
    let names = FIELDS.iter().chain(&["tokens"]);
    names.map(|name| format!("EDIT_{}", name.to_uppercase())).zip(0..)
}
