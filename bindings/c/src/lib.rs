//! The C interface. Each function turns its arguments into the library's own, and makes one call.
//!
//! Doc comments go into `include/wavepick.h`, whose opening rules are the contract of every `unsafe`
//! here. Enums arrive as integers, as C may pass any value.

#![allow(non_camel_case_types, reason = "they are the header's names")]

#[macro_use]
mod backend;
#[macro_use]
mod pointers;

mod error;

mod buffers;
mod drafts;
mod draws;
mod enums;
mod options;

mod settings;

mod request;

mod arrays;

#[macro_use]
mod picker;

mod head;
mod shard;

mod context;
#[macro_use]
mod prepared;

#[macro_use]
mod bound;
mod slots;

mod scoring;

mod hip;

#[cfg(all(test, feature = "hip"))]
mod overhead;
#[cfg(test)]
mod tests;
