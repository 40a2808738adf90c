//! What the list runs on: the CPU, or a GPU set up in one of several ways.

use std::pin::Pin;

use clap::ValueEnum;
use wavepick::{Backend, DeviceInfo, Draw, ElementType, Result, Status, bf16, f16};

use super::answer::{Answer, Failure};
use super::case::Case;
use super::on_gpu::{Run, directly};
use super::{Tier, on_host};

/// How a GPU is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Profile {
    /// All that the device offers, and no run-time checks
    Native,
    /// On wgpu: default limits, run-time checks and one pooled buffer
    Checked,
    /// On wgpu: default limits, 64 lanes emulated in workgroup memory, and RDNA's tuning
    #[value(name = "emulated-64")]
    Emulated64,
    /// On wgpu: default limits and 128 emulated lanes
    #[value(name = "emulated-128")]
    Emulated128,
    /// On wgpu: as native, with the kernels and plans of Direct3D 12, Metal and the browser
    Portable,
    /// On wgpu: downlevel limits, which have four storage bindings, and no features
    Downlevel,
    /// As native, but through wgpu 30, whose shader translator is another
    #[cfg(feature = "wgpu30")]
    Wgpu30,
    /// On HIP and CUDA: captured in a graph that is then replayed, with one pooled buffer
    Graph,
    /// On raw Vulkan: a device with no features, and one pooled buffer
    Bare,
}

impl Profile {
    /// The profiles that a tier runs. RADV runs RDNA cards at 64 lanes, and a device without
    /// subgroups emulates as many.
    pub fn of(backend: Backend, tier: Tier) -> Vec<Self> {
        use Profile::*;
        match (backend, tier) {
            (Backend::Wgpu, Tier::Quick) => vec![Native, Emulated64],
            (Backend::Wgpu, Tier::Full) => Self::value_variants()
                .iter()
                .copied()
                .filter(|&any| ![Graph, Bare].contains(&any))
                .collect(),
            (Backend::Hip | Backend::Cuda, Tier::Quick) => vec![Graph],
            (Backend::Hip | Backend::Cuda, Tier::Full) => vec![Native, Graph],
            (Backend::Vulkan, _) => vec![Native, Bare],
            _ => vec![Native],
        }
    }

    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

/// Answers a case, which a GPU runs so many times.
type Runner = Box<dyn for<'a> Fn(&'a Case, u32) -> Answering<'a> + Send + Sync>;
type Answering<'a> = Pin<Box<dyn Future<Output = Result<Answer, Failure>> + 'a>>;

/// A device that is ready to run cases.
pub struct Subject {
    pub device: DeviceInfo,
    pub profile: Profile,
    run: Runner,
}

/// Each version of wgpu has types of its own.
macro_rules! on_wgpu {
    ($version:ident, $device:expr, $profile:expr) => {{
        use wavepick::$version::{Context, ContextOptions, wgpu};
        let (profile, options) = ($profile, ContextOptions::new());
        let describe = |adapter: &wgpu::Adapter| match profile {
            Profile::Checked => wgpu::DeviceDescriptor {
                required_features: adapter.features() & wgpu::Features::SUBGROUP,
                ..Default::default()
            },
            Profile::Emulated64 | Profile::Emulated128 => Default::default(),
            Profile::Downlevel => wgpu::DeviceDescriptor {
                required_limits: wgpu::Limits::downlevel_defaults(),
                ..Default::default()
            },
            _ => Context::own_descriptor(adapter),
        };
        let options = match profile {
            Profile::Checked => options.runtime_checks(true).pooled(true),
            Profile::Emulated64 => options.emulated_lanes(64).long_bindings(),
            Profile::Emulated128 => options.emulated_lanes(128).long_bindings(),
            Profile::Portable => options.portable(),
            _ => options,
        };
        let context = Context::open_as($device, describe, &options).await?;
        let is_pooled = profile == Profile::Checked;
        Box::new(move |case, repeats| {
            let context = context.clone();
            Box::pin(Run { context, submitter: directly, is_pooled, case, repeats }.answer())
        })
    }};
}

#[cfg(feature = "hip")]
fn on_hip(device: &DeviceInfo, in_graph: bool) -> Result<Runner> {
    use wavepick::hip::{Bound, Context};
    use wavepick::probe::hip::{Graph, open, with_own_stream};

    use super::on_gpu::Submit;

    fn replayed<'a>(context: &'a Context, work: &'a [Bound]) -> Result<Submit<'a>> {
        let graph = Graph::capture(context, work.iter())?;
        Ok(Box::new(move || graph.launch()))
    }
    // SAFETY: No work goes on this stream.
    let shared = unsafe { open(device) }?;
    Ok(Box::new(move |case, repeats| {
        // Cases run side by side, and a stream that one captures must be its own.
        // SAFETY: One thread runs the case.
        let context = unsafe { with_own_stream(&shared) };
        let submitter = if in_graph { replayed } else { directly };
        Box::pin(async move {
            Run { context: context?, submitter, is_pooled: in_graph, case, repeats }.answer().await
        })
    }))
}

impl Subject {
    /// Opens a device.
    pub async fn new(device: &DeviceInfo, profile: Profile) -> Result<Self> {
        let run: Runner = match device.backend {
            #[cfg(feature = "wgpu30")]
            Backend::Wgpu if profile == Profile::Wgpu30 => on_wgpu!(wgpu30, device, profile),
            Backend::Wgpu => on_wgpu!(wgpu31, device, profile),
            #[cfg(feature = "hip")]
            Backend::Hip | Backend::Cuda => on_hip(device, profile == Profile::Graph)?,
            #[cfg(feature = "vulkan")]
            Backend::Vulkan => {
                let is_pooled = profile == Profile::Bare;
                let context = wavepick::probe::vulkan::open(device, !is_pooled)?;
                Box::new(move |case, repeats| {
                    let context = context.clone();
                    Box::pin(
                        Run { context, submitter: directly, is_pooled, case, repeats }.answer(),
                    )
                })
            }
            Backend::Cpu => Box::new(|case, _| {
                Box::pin(std::future::ready(match case.matrix.element {
                    ElementType::F16 => on_host::run::<f16>(case),
                    ElementType::Bf16 => on_host::run::<bf16>(case),
                    _ => on_host::run::<f32>(case),
                }))
            }),
            backend => unreachable!("this build lists no {backend} device"),
        };
        Ok(Self { device: device.clone(), profile, run })
    }

    /// The CPU has no slots to fill or spoil, no maps, and no promises to break.
    pub(super) fn can_run(&self, case: &Case, expected: &Answer) -> bool {
        let only_on_device =
            [Status::BAD_SETTINGS, Status::BROKEN_PROMISE, Status::BAD_MAP, Status::HISTORY_FULL];
        let needs_device =
            |draw: &Draw| only_on_device.iter().any(|&flag| draw.status.contains(flag));
        let has_bad_page = expected.page_statuses.contains(&Status::BAD_MAP);
        self.device.backend != Backend::Cpu
            || !(case.device.only || has_bad_page || expected.draws.iter().any(needs_device))
    }

    pub(super) async fn answer(&self, case: &Case, repeats: u32) -> Result<Answer, String> {
        let answer = match (self.run)(case, repeats).await {
            Ok(answer) => answer,
            Err(Failure::Refused(error)) => Answer { error: Some(error), ..Answer::default() },
            Err(Failure::Fault(fault)) => return Err(fault),
        };
        Ok(Answer { is_from_device: self.device.backend != Backend::Cpu, ..answer })
    }
}
