//! The workloads that `wavepick bench` times.

mod comparison;
mod extras;
mod floats;
#[cfg(feature = "hip")]
mod on_hip;
#[cfg(feature = "vulkan")]
mod on_vulkan;
mod on_wgpu;
mod resident;
mod resident_sweep;
mod selection;
mod shards;
mod sweeps;
mod timer;

pub use comparison::Comparison;
pub use floats::by_matrices;
pub use shards::all as on_shards;
pub use sweeps::{Report, Sweep, SweepSuite};
pub use timer::Bench;

use wavepick::Shape;

/// A named operation on f32 inputs.
#[derive(Clone, Debug)]
pub struct Workload {
    /// Its name.
    pub name: &'static str,
    /// The shape of its logits, or of attention's queries.
    pub shape: Shape,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Selection(Box<selection::Selection>),
    Floats(floats::Task),
    Shard(Box<shards::Step>),
}

/// The workloads that every device can run.
pub fn all() -> Vec<Workload> {
    [selection::all(), floats::all()].concat()
}

fn micros(time: std::time::Duration) -> String {
    format!("{:.1}", time.as_secs_f64() * 1e6)
}
