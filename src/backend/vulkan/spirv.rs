//! From WGSL to the SPIR-V of Vulkan 1.1.

use std::collections::HashSet;

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy::Unchecked};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::{Error, Result};

/// It has no run-time checks, so the source must be this crate's own.
pub(super) fn translate(wgsl: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(Error::device)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(Error::device)?;
    let entry = spv::PipelineOptions {
        shader_stage: naga::ShaderStage::Compute,
        entry_point: "main".into(),
    };
    // This also drops what the entry point does not use.
    let only = Some((entry.shader_stage, "main"));
    let (module, info) = naga::back::pipeline_constants::process_overrides(
        &module,
        &info,
        only,
        &Default::default(),
    )
    .map_err(Error::device)?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        bounds_check_policies: BoundsCheckPolicies {
            index: Unchecked,
            buffer: Unchecked,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        // Any f16 would else ask for a feature that no compute shader uses, and not every card has.
        use_storage_input_output_16: false,
        ..Default::default()
    };
    let words = spv::write_vec(&module, &info, &options, Some(&entry)).map_err(Error::device)?;
    Ok(with_layouts_only_in_buffers(&words))
}

/// naga gives every array and struct a layout, which Vulkan forbids in workgroup memory. No kernel
/// has one type both there and in a buffer.
fn with_layouts_only_in_buffers(words: &[u32]) -> Vec<u32> {
    const TYPE_ARRAY: u16 = 28;
    const TYPE_RUNTIME_ARRAY: u16 = 29;
    const TYPE_STRUCT: u16 = 30;
    const DECORATE: u16 = 71;
    const MEMBER_DECORATE: u16 = 72;
    const BLOCK: u32 = 2;
    const ARRAY_STRIDE: u32 = 6;

    let (header, mut rest) = words.split_at(5);
    let mut instructions = Vec::new();
    while let Some(own) = rest.first().and_then(|first| rest.split_off(..(first >> 16) as usize)) {
        instructions.push((own[0] as u16, own));
    }
    let mut in_buffers = HashSet::new();
    for instruction in &instructions {
        if let (DECORATE, &[_, id, BLOCK]) = *instruction {
            in_buffers.insert(id);
        }
    }
    // A type comes after its parts.
    for instruction in instructions.iter().rev() {
        if let (TYPE_ARRAY | TYPE_RUNTIME_ARRAY | TYPE_STRUCT, [_, id, parts @ ..]) = *instruction
            && in_buffers.contains(id)
        {
            in_buffers.extend(parts);
        }
    }
    instructions.retain(|instruction| match *instruction {
        (DECORATE, [_, id, ARRAY_STRIDE, _]) | (MEMBER_DECORATE, [_, id, ..]) => {
            in_buffers.contains(id)
        }
        _ => true,
    });
    header.iter().chain(instructions.into_iter().flat_map(|(_, words)| words)).copied().collect()
}
