//! Opening a picker. A browser's GPU opens only through the `_async` forms.

use std::sync::Arc;

use super::devices::{self, devices_async, unavailable};
use crate::wait::block_on;
use crate::{Backend, DeviceInfo, Picker, Result};

impl Picker {
    /// Opens the first of [`devices`](crate::devices) that will open: the best GPU, or else the CPU.
    /// [`device`](Self::device) says which.
    ///
    /// Top-k, sampling and verification pick the same tokens anywhere, so each call runs where it is
    /// faster. That is the CPU, until the times of calls like it show that the GPU would repay its
    /// copy and its compile. [`open`](Self::open) and [`on`](Self::on) use their device alone.
    pub fn auto() -> Self {
        block_on(Self::auto_async())
    }

    /// The CPU reference. Top-k, sampling and verification share the rows of a large batch among
    /// the cores.
    pub fn cpu() -> Self {
        Self { device: DeviceInfo::cpu(), gpu: None, router: None }
    }

    /// Opens a backend's best device that will open, which may be a software driver. It never takes
    /// another backend's.
    pub fn open(backend: Backend) -> Result<Self> {
        block_on(Self::open_async(backend))
    }

    /// Opens one of [`devices`](crate::devices).
    pub fn on(device: &DeviceInfo) -> Result<Self> {
        block_on(Self::on_async(device))
    }

    /// The device that it opened.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// [`auto`](Self::auto), for a browser.
    pub async fn auto_async() -> Self {
        let opened = Self::first_of(devices_async().await).await;
        Self {
            router: Some(Arc::default()),
            ..opened.and_then(Result::ok).unwrap_or_else(Self::cpu)
        }
    }

    /// [`open`](Self::open), for a browser.
    pub async fn open_async(backend: Backend) -> Result<Self> {
        if backend == Backend::Cpu {
            return Ok(Self::cpu());
        }
        let mut own = devices_async().await;
        own.retain(|device| device.backend == backend);
        Self::first_of(own).await.unwrap_or_else(|| Err(unavailable(backend)))
    }

    /// [`on`](Self::on), for a browser.
    pub async fn on_async(device: &DeviceInfo) -> Result<Self> {
        Ok(Self { device: device.clone(), gpu: devices::open(device).await?, router: None })
    }

    /// The first that opens, or else why the best did not.
    async fn first_of(devices: Vec<DeviceInfo>) -> Option<Result<Self>> {
        let mut refusal = None;
        for device in devices {
            match Self::on_async(&device).await {
                Ok(picker) => return Some(Ok(picker)),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map(Err)
    }
}
