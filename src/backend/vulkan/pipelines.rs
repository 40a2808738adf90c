//! Compiling kernels.

use std::sync::Arc;

use ash::vk;

use super::device::{Device, failure};
use super::spirv::translate;
use crate::backend::wgsl::{cache::Cache, subnormals::Subnormals};
use crate::kernel::binding::Binding;
use crate::kernel::wgsl::{Dialect, compose};
use crate::kernel::{Constant::HANDS_OVER, Kernel};
use crate::{ElementType, Result};

/// What a pipeline asks of its subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subgroups {
    Any,
    Full,
    /// Full, and of so many lanes.
    Sized(u32),
}

#[derive(Debug)]
pub(super) struct Pipelines {
    device: Arc<Device>,
    callers_cache: vk::PipelineCache,
    dialect: Dialect,
    subgroups: Subgroups,
    compiled: Cache<Arc<Pipeline>>,
    pub subnormals: Subnormals,
}

#[derive(Debug)]
pub struct Pipeline {
    device: Arc<Device>,
    pub(super) raw: vk::Pipeline,
    pub(super) bindings: Vec<Binding>,
    pub(super) has_tallies: bool,
}

impl Pipelines {
    pub fn new(
        device: Arc<Device>,
        callers_cache: vk::PipelineCache,
        dialect: Dialect,
        subgroups: Subgroups,
    ) -> Self {
        let (compiled, subnormals) = Default::default();
        Self { device, callers_cache, dialect, subgroups, compiled, subnormals }
    }

    pub fn get(&self, kernels: &[&Kernel], element: ElementType) -> Result<Vec<Arc<Pipeline>>> {
        self.compiled.get(kernels, element, |kernel| {
            let mut pipeline =
                self.compile(&compose(kernel, element, self.dialect), self.subgroups)?;
            (pipeline.bindings, pipeline.has_tallies) =
                (kernel.bindings().collect(), kernel.has(HANDS_OVER));
            Ok(pipeline.into())
        })
    }

    /// With no bindings yet. Unless any subgroups will do, the workgroup is whole ones.
    pub fn compile(&self, wgsl: &str, subgroups: Subgroups) -> Result<Pipeline> {
        let (device, words) = (&self.device, translate(wgsl)?);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .name(c"main");
        if subgroups != Subgroups::Any {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        if let Subgroups::Sized(lanes) = subgroups {
            size.required_subgroup_size = lanes;
            stage = stage.push_next(&mut size);
        }
        // SAFETY: The source is this crate's own, and asks only for what the context was told that
        // the device has. Each kernel opens with the bound that keeps it in range on any data, given
        // bindings that `Program::bind` has checked. Its loops end, its divisors are not 0, and it
        // writes workgroup memory before it reads it. A pipeline does not need its module.
        let made = unsafe {
            let module = vk::ShaderModuleCreateInfo::default().code(&words);
            let module = device.create_shader_module(&module, None).map_err(failure)?;
            let pipeline = vk::ComputePipelineCreateInfo::default()
                .stage(stage.module(module))
                .layout(device.pipeline_layout);
            let made = device.create_compute_pipelines(self.callers_cache, &[pipeline], None);
            device.destroy_shader_module(module, None);
            made
        };
        let raw = made.map_err(|(_, result)| failure(result))?[0];
        Ok(Pipeline { device: device.clone(), raw, bindings: Vec::new(), has_tallies: false })
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: A `Bound` holds it, and lives until its work has run.
        unsafe { self.device.destroy_pipeline(self.raw, None) };
    }
}
