//! Exact top-k, argmax and token sampling, on the GPU through wgpu, Vulkan or HIP, or on the CPU.
//!
//! For the same logits and seed, every backend and device gives the same indices and tokens.
//!
//! ```
//! use wavepick::{Picker, Sampling, TopK};
//!
//! let picker = Picker::auto();
//! let logits = [0.5, 3.0, -1.0, 2.0_f32];
//! assert_eq!(picker.top_k(&logits, &TopK::new(2))?.indices, [1, 3]);
//! let mut request = Sampling::new().temperature(0.8).top_p(0.9);
//! let draws = picker.step(&logits, &mut request)?;
//! assert_eq!(draws[0].kept, Some(2));
//! # Ok::<(), wavepick::Error>(())
//! ```
//!
//! Around those are an output [`Head`], and a [`Markov`] draft and ring
//! [attention](Picker::attention) for speculative decoding. They are float arithmetic, which
//! devices agree on within a tolerance. A vocabulary that is split over devices has a [`Shard`] on each.
//!
//! [`Picker`] takes slices. An engine whose logits are on the GPU already uses the `wgpu31`, `wgpu30`
//! or `vulkan` module, which records into its own command buffers, or the `hip` module, which launches
//! on its own stream. Each module has a cargo feature of its name, and gives the types of `dispatch`
//! its own buffers.

#[macro_use]
mod setters;

mod backend;
mod cpu;
mod device;
#[cfg(has_gpu)]
pub mod dispatch;
mod element;
mod error;
mod exact;
#[cfg(has_gpu)]
mod kernel;
mod logits;
mod ops;
mod picker;
#[cfg(has_gpu)]
mod plan;
#[cfg(feature = "cli")]
#[doc(hidden)]
#[allow(missing_docs, reason = "it is no part of the API")]
pub mod probe;
mod shape;
mod wait;

#[cfg(feature = "hip")]
pub use backend::hip;
#[cfg(any(feature = "hip", feature = "vulkan"))]
pub use backend::slice::Slice;
#[cfg(feature = "vulkan")]
pub use backend::vulkan;
#[cfg(feature = "wgpu30")]
pub use backend::wgpu30;
#[cfg(feature = "wgpu31")]
pub use backend::wgpu31;
pub use device::{Backend, DeviceInfo, DeviceKind};
#[cfg(has_gpu)]
pub use dispatch::{capacity::SlotCapacity, results::ResultArray};
pub use element::{Element, ElementType};
pub use error::{Error, Result};
pub use half::{bf16, f16};
pub use logits::Logits;
pub use ops::arrays::{Array, NumberType, SettingArrays};
pub use ops::attention::{AttentionInputs, AttentionShape};
pub use ops::draw::{Candidate, Draw, LogProbs};
pub use ops::exchange::Exchange;
pub use ops::head::{HeadOptions, Products};
pub use ops::order::Order;
pub use ops::pages::PageTable;
pub use ops::preset::Preset;
pub use ops::progress::Progress;
pub use ops::sample::SamplerOptions;
pub use ops::sampling::Sampling;
pub use ops::scoring::{Scores, Scoring};
pub use ops::setting::Setting;
pub use ops::shard::Shard;
pub use ops::status::Status;
pub use ops::top_k::{LogSumExp, Ranked, TopK};
pub use ops::verify::{Draft, Verified};
pub use ops::weights::{BlockFormat, WeightShape};
pub use picker::devices::{devices, devices_async};
pub use picker::explain::{Stage, explain};
pub use picker::{Picker, head::Head, markov::Markov, shard::ShardSampling};
pub use shape::Shape;

/// An index, token or map entry that is not there: a spare slot, a row with nothing to draw, or
/// padding. As an `i32` it is −1.
pub const NONE: u32 = u32::MAX;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/backends.md")]
struct Backends;

#[cfg(doctest)]
#[doc = include_str!("../docs/samplers.md")]
struct Samplers;

#[cfg(doctest)]
#[doc = include_str!("../docs/coming-from.md")]
struct ComingFrom;
