//! Each operation's options, validation and result, shared by every backend.

pub(crate) mod arrays;
pub(crate) mod attention;
pub(crate) mod draw;
pub(crate) mod edits;
pub(crate) mod extras;
pub(crate) mod head;
pub(crate) mod history;
pub(crate) mod maps;
pub(crate) mod markov;
pub(crate) mod masks;
pub(crate) mod order;
pub(crate) mod pages;
pub(crate) mod preset;
pub(crate) mod progress;
pub(crate) mod ranges;
pub(crate) mod rules;
pub(crate) mod sample;
pub(crate) mod sampling;
pub(crate) mod scoring;
pub(crate) mod seed;
pub(crate) mod setting;
pub(crate) mod status;
pub(crate) mod top_k;
pub(crate) mod verify;
pub(crate) mod weights;
