//! The devices that `--backend` and `--device` choose.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use wavepick::{Backend, DeviceInfo, DeviceKind, Picker};

use crate::output::note;

#[derive(Args)]
pub struct Target {
    /// auto takes the best GPU, or else the CPU; a named backend never falls back
    #[arg(long, global = true, value_enum, default_value_t = Choice::Auto, display_order = 100)]
    backend: Choice,
    /// A device's number in `wavepick devices`, or part of its name
    #[arg(long, global = true, display_order = 101)]
    device: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Choice {
    Auto,
    Cpu,
    Wgpu,
    Vulkan,
    Hip,
    Cuda,
}

impl Target {
    fn backend(&self) -> Option<Backend> {
        match self.backend {
            Choice::Auto => None,
            Choice::Cpu => Some(Backend::Cpu),
            Choice::Wgpu => Some(Backend::Wgpu),
            Choice::Vulkan => Some(Backend::Vulkan),
            Choice::Hip => Some(Backend::Hip),
            Choice::Cuda => Some(Backend::Cuda),
        }
    }

    pub fn is_automatic(&self) -> bool {
        self.backend == Choice::Auto && self.device.is_none()
    }

    /// The devices that match, best first, each with its number. There is at least one.
    pub fn devices(&self) -> Result<Vec<(usize, DeviceInfo)>> {
        let mut devices: Vec<_> = wavepick::devices().into_iter().enumerate().collect();
        if let Some(backend) = self.backend() {
            devices.retain(|(_, device)| device.backend == backend);
            if devices.is_empty() {
                // The library knows why the backend has no device.
                Picker::open(backend)?;
            }
        }
        let Some(wanted) = &self.device else { return Ok(devices) };
        let known: Vec<_> =
            devices.iter().map(|(number, device)| format!("{number} ({})", device.name)).collect();
        devices.retain(|(number, device)| match wanted.parse::<usize>() {
            // A model number, such as 7900, is part of a name.
            Ok(asked) if wanted.len() < 3 => asked == *number,
            _ => device.name.to_lowercase().contains(&wanted.to_lowercase()),
        });
        if devices.is_empty() {
            bail!("--device {wanted} matches none of: {}", known.join(", "));
        }
        Ok(devices)
    }

    /// As [`devices`](Self::devices), for a command that would have used HIP beside the others.
    pub fn devices_noting_hip(&self) -> Result<Vec<(usize, DeviceInfo)>> {
        let devices = self.devices()?;
        let has_hip = devices
            .iter()
            .any(|(_, device)| matches!(device.backend, Backend::Hip | Backend::Cuda));
        if cfg!(feature = "hip") && self.is_automatic() && !has_hip {
            Picker::open(Backend::Hip).err().into_iter().for_each(note);
        }
        Ok(devices)
    }

    /// Opens the best match that will open, and says which it is.
    pub fn open(&self) -> Result<Picker> {
        let picker = match (self.backend, &self.device) {
            (Choice::Cpu, None) => Picker::cpu(),
            _ => {
                let devices = self.devices()?.into_iter().map(|(_, device)| device);
                open_some(devices, 1, Picker::on)?.remove(0).1
            }
        };
        let device = picker.device();
        if self.is_automatic() && device.kind == DeviceKind::Cpu {
            note("no usable GPU was found, so this runs on the CPU");
        } else {
            note(format!("running on {} ({})", device.name, device.backend));
        }
        Ok(picker)
    }
}

/// Opens up to `most` of at least one device. One that does not open, such as an integrated card
/// that the build has no kernels for, gets a note, and is an error only if none does.
pub fn open_some<T>(
    devices: impl IntoIterator<Item = DeviceInfo>,
    most: usize,
    open: impl Fn(&DeviceInfo) -> wavepick::Result<T>,
) -> Result<Vec<(DeviceInfo, T)>> {
    let (mut opened, mut refusals) = (Vec::new(), Vec::new());
    for device in devices {
        match open(&device) {
            Ok(open) => opened.push((device, open)),
            Err(error) => refusals.push((device.name, error)),
        }
        if opened.len() == most {
            break;
        }
    }
    let failure = (opened.is_empty() && !refusals.is_empty()).then(|| refusals.remove(0));
    refusals.iter().for_each(|(name, error)| note(format!("skipping {name}: {error}")));
    failure.map_or(Ok(opened), |(_, error)| Err(error.into()))
}
