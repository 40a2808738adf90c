//! One file for each command.

pub mod bench;
pub mod check;
pub mod devices;
pub mod sample;
pub mod top_k;
