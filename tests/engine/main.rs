//! The engine level, on a device with default limits and no features.

mod binding;
mod fixture;
mod floats;
mod reading;
mod slots;
