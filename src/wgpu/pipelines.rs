//! Bind group layouts, and compiling a plan's kernels.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::context::{Context, guard};
use super::operand::Role;
use super::source::{Dialect, compose};
use super::wgpu;
use crate::plan::params::Params;
use crate::plan::{Kernel, Plan};
use crate::{ElementType, Result, Shape};

pub(super) const PARAMS_BINDING: u32 = 0;
pub(super) const PARAMS_BYTES: u64 = size_of::<Params>() as u64;

/// All of an operation's kernels share one layout, and so one bind group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    TopK,
    Sample,
}

impl Family {
    /// Only top-k binds starts and lengths. The constant also keeps the families' cache keys apart.
    pub fn specialise(self, kernel: &Kernel) -> Kernel {
        kernel.clone().with("RANGES", self == Self::TopK)
    }

    pub fn roles(self) -> &'static [Role] {
        use Role::*;
        match self {
            Self::TopK => {
                &[Logits, LogitQuads, Scratch, Starts, Lengths, Indices, Values, LogSumExp]
            }
            Self::Sample => &[Logits, LogitQuads, Scratch, Slots, Results, Masks, SlotMap, MaskMap],
        }
    }
}

#[derive(Debug)]
struct Layout {
    bind_group: wgpu::BindGroupLayout,
    pipeline: wgpu::PipelineLayout,
}

impl Layout {
    fn new(device: &wgpu::Device, family: Family, dialect: Dialect) -> Self {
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
        let storage = family.roles().iter().map(|role| {
            let read_only = !role.is_written() && !dialect.pooled;
            let ty = wgpu::BufferBindingType::Storage { read_only };
            entry(role.binding(), ty, false, role.min_bytes())
        });
        let uniform = entry(PARAMS_BINDING, wgpu::BufferBindingType::Uniform, true, PARAMS_BYTES);
        let entries: Vec<_> = storage.chain([uniform]).collect();
        let bind_group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("wavepick"),
            entries: &entries,
        });
        let pipeline = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some("wavepick"),
            bind_group_layouts: &[Some(&bind_group)],
            immediate_size: 0,
        });
        Self { bind_group, pipeline }
    }
}

/// Locked while its kernel compiles, so that threads compile different kernels at once, and each
/// only once.
type CacheEntry = Arc<Mutex<Option<wgpu::ComputePipeline>>>;

#[derive(Debug)]
pub(super) struct Pipelines {
    layouts: [Layout; 2],
    compiled: Mutex<HashMap<(Kernel, ElementType), CacheEntry>>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, dialect: Dialect) -> Self {
        let layouts =
            [Family::TopK, Family::Sample].map(|family| Layout::new(device, family, dialect));
        Self { layouts, compiled: Mutex::default() }
    }

    pub fn bind_group_layout(&self, family: Family) -> &wgpu::BindGroupLayout {
        &self.layouts[family as usize].bind_group
    }
}

/// A plan with a pipeline for each of its steps.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub context: Context,
    pub family: Family,
    pub element: ElementType,
    pub largest: Shape,
    pub plan: Plan,
    pub pipelines: Vec<wgpu::ComputePipeline>,
}

impl Program {
    pub fn compile(
        context: &Context,
        family: Family,
        element: ElementType,
        largest: Shape,
        plan: Plan,
    ) -> Result<Self> {
        let kernels = plan.steps.iter().map(|step| family.specialise(&step.kernel));
        let pipelines = kernels.map(|kernel| pipeline(context, family, kernel, element));
        let pipelines = pipelines.collect::<Result<_>>()?;
        Ok(Self { context: context.clone(), family, element, largest, plan, pipelines })
    }
}

fn pipeline(
    context: &Context,
    family: Family,
    kernel: Kernel,
    element: ElementType,
) -> Result<wgpu::ComputePipeline> {
    let Context { device, shared, .. } = context;
    let cache = shared.pipelines.compiled.lock();
    let key = (kernel.clone(), element);
    let entry = cache.unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pipeline) = &*entry {
        return Ok(pipeline.clone());
    }
    let label = Some(kernel.name);
    let source = wgpu::ShaderSource::Wgsl(compose(&kernel, element, shared.dialect).into());
    let checks = wgpu::ShaderRuntimeChecks::all(shared.runtime_checks);
    let pipeline = guard(device, || {
        // SAFETY: The source is this crate's own. Each kernel opens with the bound that keeps it
        // in range on any data, given bindings that `Program::bind` has checked. Its loops end,
        // its divisors are not 0, and it writes workgroup memory before it reads it.
        let module = unsafe {
            device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label, source },
                checks,
            )
        };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&shared.pipelines.layouts[family as usize].pipeline),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: shared.runtime_checks,
                ..Default::default()
            },
            cache: None,
        })
    })?;
    Ok(entry.insert(pipeline).clone())
}
