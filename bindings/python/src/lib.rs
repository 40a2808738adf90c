//! The Python package's native part. Each function turns its arguments into the library's own, and
//! makes one call. `python/wavepick/_native.pyi` has their types.

mod card;
mod drafts;
mod draws;
mod error;
mod head;
mod kind;
mod markov;
mod output;
mod pages;
mod sample;
mod score;
mod settings;
mod shard;
mod shard_top_k;
mod slots;
mod tensor;
mod top_k;
mod weights;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        head::Head,
        markov::Markov,
        sample::sample,
        score::score,
        settings::array_settings,
        shard_top_k::shard_top_k,
        slots::Slots,
        top_k::{paged_top_k, top_k},
    };
}
