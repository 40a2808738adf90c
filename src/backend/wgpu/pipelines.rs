//! Bind group layouts, and compiling a plan's kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::errors::{check_not_lost, guard};
use super::{Wgpu, driver::Shared, wgpu};
use crate::backend::wgsl::cache::Cache;
use crate::kernel::binding::{Binding, PARAMS_BINDING, PARAMS_BYTES, TALLIES_BINDING};
use crate::kernel::wgsl::{Dialect, compose};
use crate::kernel::{Constant::HANDS_OVER, Family, Kernel};
use crate::{Backend, ElementType, Result};

/// All of an operation's kernels share one layout, and so one bind group, but for those that read
/// drafts, write places in a cache, or hand over.
#[derive(Debug)]
pub(super) struct Layout {
    pub bindings: Vec<Binding>,
    pub has_tallies: bool,
    pub bind_group: wgpu::BindGroupLayout,
    pipeline: wgpu::PipelineLayout,
}

impl Layout {
    fn new(device: &wgpu::Device, kernel: &Kernel, dialect: Dialect) -> Self {
        let entry = |binding, ty, has_dynamic_offset, min_bytes| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset,
                min_binding_size: wgpu::BufferSize::new(min_bytes),
            },
            count: None,
        };
        let bindings: Vec<_> = kernel.bindings().collect();
        let storage = bindings.iter().map(|binding| {
            let read_only = !binding.role.is_written() && !dialect.pooled;
            let ty = wgpu::BufferBindingType::Storage { read_only };
            entry(binding.number, ty, false, binding.min_bytes)
        });
        let uniform = entry(PARAMS_BINDING, wgpu::BufferBindingType::Uniform, true, PARAMS_BYTES);
        let has_tallies = kernel.has(HANDS_OVER);
        let written = wgpu::BufferBindingType::Storage { read_only: false };
        let tallies = has_tallies.then(|| entry(TALLIES_BINDING, written, false, 8));
        let entries: Vec<_> = storage.chain([uniform]).chain(tallies).collect();
        let bind_group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("wavepick"),
            entries: &entries,
        });
        let pipeline = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some("wavepick"),
            bind_group_layouts: &[Some(&bind_group)],
            immediate_size: 0,
        });
        Self { bindings, has_tallies, bind_group, pipeline }
    }
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(super) compiled: wgpu::ComputePipeline,
    pub(super) layout: Arc<Layout>,
}

#[derive(Debug, Default)]
pub(super) struct Pipelines {
    /// By the roles, and whether it is narrow and hands over.
    layouts: Mutex<HashMap<(Family, bool, bool), Arc<Layout>>>,
    compiled: Cache<Pipeline>,
}

impl Pipelines {
    fn layout(&self, device: &wgpu::Device, kernel: &Kernel, dialect: Dialect) -> Arc<Layout> {
        let key = (kernel.roles(), kernel.is_narrow(), kernel.has(HANDS_OVER));
        let mut layouts = self.layouts.lock().unwrap_or_else(PoisonError::into_inner);
        layouts.entry(key).or_insert_with(|| Layout::new(device, kernel, dialect).into()).clone()
    }
}

impl Wgpu {
    pub(super) fn compile_all(
        &self,
        kernels: &[&Kernel],
        element: ElementType,
    ) -> Result<Vec<Pipeline>> {
        let Shared { subnormals, pipelines, .. } = &*self.shared;
        subnormals
            .require_for(kernels, Backend::Wgpu, |wgsl, bytes| self.run_shader(wgsl, bytes, 1))?;
        let pipelines =
            pipelines.compiled.get(kernels, element, |kernel| self.compile_one(kernel, element));
        check_not_lost(&self.device).and(pipelines)
    }

    fn compile_one(&self, kernel: &Kernel, element: ElementType) -> Result<Pipeline> {
        let Self { device, shared, .. } = self;
        let name = kernel.id.name();
        let label = Some(name.as_str());
        let source = wgpu::ShaderSource::Wgsl(compose(kernel, element, shared.dialect).into());
        let checks = match shared.runtime_checks {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        guard(device, || {
            // SAFETY: The source is this crate's own. Each kernel opens with the bound that keeps it
            // in range on any data, given bindings that `Program::bind` has checked. Its loops end,
            // its divisors are not 0, and it writes workgroup memory before it reads it.
            let module = unsafe {
                device.create_shader_module_trusted(
                    wgpu::ShaderModuleDescriptor { label, source },
                    checks,
                )
            };
            let layout = shared.pipelines.layout(device, kernel, shared.dialect);
            let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout.pipeline),
                module: &module,
                entry_point: Some("main"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: shared.runtime_checks,
                    ..Default::default()
                },
                cache: None,
            });
            Pipeline { compiled, layout }
        })
    }
}

#[cfg(test)]
impl Pipelines {
    /// Replaces each of the sampler's compiled kernels by one that does nothing.
    pub fn make_sampler_idle(&self, device: &wgpu::Device) {
        let source = wgpu::ShaderSource::Wgsl("@compute @workgroup_size(1) fn main() {}".into());
        let idle = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.layouts.lock().unwrap()[&(Family::Sample, false, false)].pipeline),
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let compiled = self.compiled.entries();
        for (_, entry) in
            compiled.iter().filter(|((kernel, _), _)| kernel.id.family() == Family::Sample)
        {
            entry.lock().unwrap().as_mut().unwrap().compiled = idle.clone();
        }
    }
}
