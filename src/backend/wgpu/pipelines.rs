//! Bind group layouts, and compiling a plan's kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Wgpu, driver::Shared, wgpu};
use crate::backend::wgsl::cache::Cache;
use crate::kernel::binding::{
    Binding, PACKED_BINDING, PARAMS_BINDING, PARAMS_BYTES, TALLIES_BINDING,
};
use crate::kernel::wgsl::{Dialect, compose};
use crate::kernel::{Constant::HANDS_OVER, Family, Kernel, Role};
use crate::wait::block_on;
use crate::{Backend, ElementType, Error, Result};

/// All of an operation's kernels share one layout, and so one bind group, but for those that read
/// drafts, write places in a cache, or hand over.
#[derive(Debug)]
pub(super) struct Layout {
    pub bindings: Vec<Binding>,
    pub has_tallies: bool,
    /// The roles that it finds in the packed buffer, if it has that.
    pub packed: Vec<Role>,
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
        let bindings: Vec<_> = dialect.bindings(kernel).collect();
        let storage = bindings.iter().map(|binding| {
            let read_only = !binding.role.is_written() && !dialect.pooled;
            let ty = wgpu::BufferBindingType::Storage { read_only };
            entry(binding.number, ty, false, binding.min_bytes)
        });
        let uniform = entry(PARAMS_BINDING, wgpu::BufferBindingType::Uniform, true, PARAMS_BYTES);
        let has_tallies = kernel.has(HANDS_OVER);
        let written = wgpu::BufferBindingType::Storage { read_only: false };
        let tallies = has_tallies.then(|| entry(TALLIES_BINDING, written, false, 8));
        let packed = Vec::from_iter(dialect.packed_roles(kernel));
        let copies = packed.first().map(|_| entry(PACKED_BINDING, written, false, 4));
        let entries: Vec<_> = storage.chain([uniform]).chain(tallies).chain(copies).collect();
        let bind_group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("wavepick"),
            entries: &entries,
        });
        let pipeline = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some("wavepick"),
            bind_group_layouts: &[Some(&bind_group)],
            immediate_size: 0,
        });
        Self { bindings, has_tallies, packed, bind_group, pipeline }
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
    pub copier: OnceLock<wgpu::ComputePipeline>,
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
        let Shared { subnormals, pipelines, scopes, loses_nans, .. } = &*self.shared;
        if loses_nans.get().is_some()
            && kernels.iter().any(|own| own.id.family() == Family::Attention)
        {
            let reason =
                "its compiler's fast-math loses NaNs, which attention has to pass on".into();
            return Err(Error::Unavailable { backend: Backend::Wgpu, reason });
        }
        let run = |wgsl: &str, bytes: &[u8]| block_on(self.run_shader(wgsl, bytes, 1));
        subnormals.require_for(kernels, Backend::Wgpu, run)?;
        let pipelines =
            pipelines.compiled.get(kernels, element, |kernel| self.compile_one(kernel, element));
        scopes.check_not_lost().and(pipelines)
    }

    fn compile_one(&self, kernel: &Kernel, element: ElementType) -> Result<Pipeline> {
        let Self { device, shared, .. } = self;
        let name = kernel.id.name();
        let label = Some(name.as_str());
        let wgsl = compose(kernel, element, shared.dialect);
        #[cfg(test)]
        let wgsl =
            shared.fault.iter().fold(wgsl, |wgsl, [right, wrong]| wgsl.replace(right, wrong));
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let checks = match shared.runtime_checks {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        shared.scopes.guard(|| {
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
