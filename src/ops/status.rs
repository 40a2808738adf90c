//! What was unusual about a row.

use std::fmt;

/// A set of flags that says what was unusual about a row. It prints as `ok`, or as their names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Status(pub(crate) u32);

impl Status {
    /// No flag is set.
    pub const OK: Self = Self(0);
    /// The row held a NaN. It was sampled without it.
    pub const HAD_NAN: Self = Self(1);
    /// The adjusted row had no value above −inf, so there is no token.
    pub const NOTHING_KEPT: Self = Self(2);
    /// The row's slot was never written or holds garbage, so there is no token.
    pub const BAD_SETTINGS: Self = Self(4);
    /// The row needs more than the sampler was prepared for, so there is no token.
    pub const BROKEN_PROMISE: Self = Self(8);
    /// The row's entry in a map names no slot or mask, or a slot that another chained row uses.
    /// Or its row map, token map or tree is not valid. There is no token. In a paged top-k, one of its
    /// entries has no place in the cache.
    pub const BAD_MAP: Self = Self(16);
    /// The token is one of the request's stop tokens.
    pub const STOPPED: Self = Self(32);
    /// The row adds nothing to the text: it is padding, it follows a rejected draft, or its
    /// request had ended already.
    pub const SKIPPED: Self = Self(64);
    /// The token before a Markov draft is outside the embeddings, so the draft has no tokens.
    pub const BAD_TOKEN: Self = Self(128);
    /// The start or the count of attention's ring is out of range, so the output is all zeros.
    pub const BAD_RING: Self = Self(256);
    /// The token is the last that the request's `max_tokens` allows. With [`SKIPPED`](Self::SKIPPED)
    /// the request had it already, and there is no token.
    pub const MAX_TOKENS: Self = Self(512);
    /// The penalties need a token that the slot had no room for, so there is no token.
    pub const HISTORY_FULL: Self = Self(1024);
    /// The [shards](crate::Shard) overlap, leave a gap or disagree on the call or the request, or a gather was
    /// left out. There is no token.
    pub const BAD_SHARDS: Self = Self(2048);

    pub(crate) const NAMES: [(Self, &str); 12] = [
        (Self::HAD_NAN, "had_nan"),
        (Self::NOTHING_KEPT, "nothing_kept"),
        (Self::BAD_SETTINGS, "bad_settings"),
        (Self::BROKEN_PROMISE, "broken_promise"),
        (Self::BAD_MAP, "bad_map"),
        (Self::STOPPED, "stopped"),
        (Self::SKIPPED, "skipped"),
        (Self::BAD_TOKEN, "bad_token"),
        (Self::BAD_RING, "bad_ring"),
        (Self::MAX_TOKENS, "max_tokens"),
        (Self::HISTORY_FULL, "history_full"),
        (Self::BAD_SHARDS, "bad_shards"),
    ];

    /// The status that a word of the result buffer stands for.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The flags as they lie in the result buffer.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether every flag of `flags` is set.
    pub const fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl std::ops::BitOr for Status {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = Self::NAMES.iter().filter(|(flag, _)| self.contains(*flag));
        let mut names: Vec<_> = set.map(|(_, name)| *name).collect();
        if names.len() < self.0.count_ones() as usize {
            names.push("unknown");
        }
        formatter.pad(&if names.is_empty() { "ok".into() } else { names.join(",") })
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Status({self})")
    }
}
