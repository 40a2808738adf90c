//! Finding and opening devices, for callers who bring none of their own.

use std::ffi::CStr;
use std::sync::LazyLock;

use ash::{ext, khr, vk};

use super::device::{RawDevice, failure};
use super::matrices::MatrixFeatures;
use super::physical::{Physical, text};
use super::{Context, ContextOptions, Handles};
use crate::{Backend, DeviceInfo, DeviceKind, Error, Result};

struct Found {
    /// Keeps the loader loaded.
    _entry: ash::Entry,
    instance: ash::Instance,
    /// Each with a family of queues that can compute.
    devices: Vec<(vk::PhysicalDevice, Physical, u32)>,
}

/// Found once, so that a `DeviceInfo` keeps meaning the same device.
static FOUND: LazyLock<Option<Found>> = LazyLock::new(|| {
    let application =
        vk::ApplicationInfo::default().engine_name(c"wavepick").api_version(vk::API_VERSION_1_1);
    let wanted = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: The system's Vulkan loader is trusted. One of 1.0 refuses the instance, which is never
    // destroyed, and the devices are that instance's.
    unsafe {
        let entry = ash::Entry::load().ok()?;
        let instance = entry.create_instance(&wanted, None).ok()?;
        let describe = |device| {
            let families = instance.get_physical_device_queue_family_properties(device);
            let computes = |family: &vk::QueueFamilyProperties| {
                family.queue_flags.contains(vk::QueueFlags::COMPUTE)
            };
            Some((
                device,
                Physical::new(&instance, device).ok()??,
                families.iter().position(computes)? as u32,
            ))
        };
        let devices =
            instance.enumerate_physical_devices().ok()?.into_iter().filter_map(describe).collect();
        Some(Found { _entry: entry, instance, devices })
    }
});

pub(crate) fn all() -> impl Iterator<Item = DeviceInfo> {
    let devices = FOUND.iter().flat_map(|found| &found.devices);
    devices.enumerate().map(|(place, (_, physical, _))| DeviceInfo {
        backend: Backend::Vulkan,
        name: text(physical.properties.device_name_as_c_str()),
        kind: match physical.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
            vk::PhysicalDeviceType::CPU => DeviceKind::Software,
            _ => DeviceKind::Other,
        },
        driver: physical.driver.clone(),
        subgroup_sizes: physical.subgroup_sizes.clone(),
        pci_slot: physical.pci_slot.clone(),
        place,
    })
}

impl Context {
    /// With the features that make it fastest, or with none.
    pub(crate) fn open(info: &DeviceInfo, with_features: bool) -> Result<Self> {
        let found = FOUND
            .as_ref()
            .and_then(|found| Some((&found.instance, found.devices.get(info.place)?)));
        let Some((instance, &(physical_device, ref physical, queue_family))) = found else {
            let reason = format!("{} is no Vulkan device", info.name);
            return Err(Error::Unavailable { backend: Backend::Vulkan, reason });
        };
        let (full_subgroups, wide_atomics) = (
            with_features && physical.has_full_subgroups,
            with_features && physical.has_wide_atomics,
        );
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().shader_int64(wide_atomics);
        let mut control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default()
            .subgroup_size_control(true)
            .compute_full_subgroups(true);
        let mut atomics = vk::PhysicalDeviceShaderAtomicInt64Features::default()
            .shader_buffer_int64_atomics(true);
        let mut wanted =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        let mut extensions = Vec::new();
        if full_subgroups {
            extensions.push(ext::subgroup_size_control::NAME.as_ptr());
            wanted = wanted.push_next(&mut control);
        }
        if wide_atomics {
            extensions.push(khr::shader_atomic_int64::NAME.as_ptr());
            wanted = wanted.push_next(&mut atomics);
        }
        let (matrices, mut for_matrices) =
            (full_subgroups && physical.has_matrices, MatrixFeatures::default());
        if matrices {
            extensions.extend(MatrixFeatures::EXTENSIONS.map(CStr::as_ptr));
            wanted = for_matrices.enable_in(wanted);
        }
        let options = ContextOptions::new()
            .full_subgroups(full_subgroups)
            .wide_atomics(wide_atomics)
            .matrices(matrices);
        // SAFETY: The physical device offers all that is asked for. The context owns the new device,
        // and nothing else has its queue.
        unsafe {
            let wanted = wanted.enabled_extension_names(&extensions);
            let device =
                &instance.create_device(physical_device, &wanted, None).map_err(failure)?;
            let queue = device.get_device_queue(queue_family, 0);
            let handles = Handles {
                instance,
                api_version: vk::API_VERSION_1_1,
                physical_device,
                device,
                queue,
                queue_family,
            };
            Self::on(&handles, RawDevice { device: device.clone(), is_own: true }, &options)
        }
    }
}

#[test]
#[ignore = "slow: scripts/rdna-report runs it, and reads its output"]
fn every_pipeline_builds_on_vulkan() {
    let device = all().next().expect("this test needs a Vulkan device");
    eprintln!("device {}, {}", device.name, device.driver);
    let context = Context::open(&device, true).unwrap();
    crate::backend::wgsl::every_pipeline::build(&context, &context.driver.pipelines.subnormals);
}
