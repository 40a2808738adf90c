//! What a physical device reports.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use ash::{ext, khr, vk};

use super::device::failure;
use super::matrices::MatrixFeatures;
use crate::Result;

#[cfg_attr(test, derive(Default))]
pub(super) struct Physical {
    pub properties: vk::PhysicalDeviceProperties,
    pub driver: String,
    pub pci_slot: Option<String>,
    pub largest_allocation: u64,
    /// The sizes that a pipeline's subgroups may have, where they can do what the kernels need.
    pub subgroup_sizes: Option<RangeInclusive<u32>>,
    pub default_subgroup_size: u32,
    /// The most subgroups in a workgroup that asks for their size, where one can.
    pub most_sized_subgroups: Option<u32>,
    pub has_full_subgroups: bool,
    pub has_wide_atomics: bool,
    /// With all that `ContextOptions::matrices` lists.
    pub has_matrices: bool,
    /// Whether the host can write some of the device's own memory.
    pub has_mapped_local_memory: bool,
}

impl Physical {
    /// `None` for a device before Vulkan 1.1.
    ///
    /// # Safety
    ///
    /// The device is the instance's, which is live and of Vulkan 1.1 or later.
    pub unsafe fn new(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
    ) -> Result<Option<Self>> {
        // SAFETY: By this function's contract.
        let (properties, extensions, memory) = unsafe {
            (
                instance.get_physical_device_properties(device),
                instance.enumerate_device_extension_properties(device).map_err(failure)?,
                instance.get_physical_device_memory_properties(device),
            )
        };
        if properties.api_version < vk::API_VERSION_1_1 {
            return Ok(None);
        }
        let has = |name| extensions.iter().any(|any| any.extension_name_as_c_str() == Ok(name));
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut memory_limits = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut pci = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        let mut control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
        let mut atomics = vk::PhysicalDeviceShaderAtomicInt64Features::default();
        let mut matrices = MatrixFeatures::default();
        let all = vk::PhysicalDeviceProperties2::default();
        let mut all = all.push_next(&mut subgroups).push_next(&mut memory_limits);
        let mut features = vk::PhysicalDeviceFeatures2::default();
        if has(ext::subgroup_size_control::NAME) {
            (all, features) = (all.push_next(&mut sizes), features.push_next(&mut control));
        }
        if has(khr::shader_atomic_int64::NAME) {
            features = features.push_next(&mut atomics);
        }
        if MatrixFeatures::EXTENSIONS.into_iter().all(has) {
            features = matrices.add_to_query(features);
        }
        if has(khr::driver_properties::NAME) {
            all = all.push_next(&mut driver);
        }
        if has(ext::pci_bus_info::NAME) {
            all = all.push_next(&mut pci);
        }
        // SAFETY: By this function's contract, and the device knows each struct of the chains.
        unsafe {
            instance.get_physical_device_properties2(device, &mut all);
            instance.get_physical_device_features2(device, &mut features);
        }
        let has_wide_integers = features.features.shader_int64 == vk::TRUE;

        use vk::{MemoryPropertyFlags as Memory, SubgroupFeatureFlags as Operations};
        let (compute, size) = (vk::ShaderStageFlags::COMPUTE, subgroups.subgroup_size);
        let needed = Operations::BASIC | Operations::SHUFFLE | Operations::SHUFFLE_RELATIVE;
        let (fewest, most) = match sizes.min_subgroup_size {
            0 => (size, size),
            fewest => (fewest, sizes.max_subgroup_size),
        };
        let has_subgroups = subgroups.supported_operations.contains(needed)
            && subgroups.supported_stages.contains(compute)
            && fewest >= 4;
        let mapped = Memory::DEVICE_LOCAL | Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let driver = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()].map(text);
        Ok(Some(Self {
            properties,
            driver: driver.join(" ").trim().into(),
            pci_slot: has(ext::pci_bus_info::NAME).then(|| {
                format!("{:04x}:{:02x}:{:02x}", pci.pci_domain, pci.pci_bus, pci.pci_device)
            }),
            largest_allocation: memory_limits.max_memory_allocation_size,
            subgroup_sizes: has_subgroups.then_some(fewest..=most),
            default_subgroup_size: size,
            most_sized_subgroups: (sizes.required_subgroup_size_stages.contains(compute))
                .then_some(sizes.max_compute_workgroup_subgroups),
            has_full_subgroups: [control.subgroup_size_control, control.compute_full_subgroups]
                == [vk::TRUE; 2],
            has_wide_atomics: has_wide_integers && atomics.shader_buffer_int64_atomics == vk::TRUE,
            has_matrices: matrices.has_all(),
            has_mapped_local_memory: (memory.memory_types_as_slice().iter())
                .any(|kind| kind.property_flags.contains(mapped)),
        }))
    }
}

pub(super) fn text<E>(name: Result<&CStr, E>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}
