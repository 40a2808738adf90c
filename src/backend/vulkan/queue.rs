//! The context's own submits.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;

use super::device::{Device, failure};
use crate::Result;

/// What a submit uses, and so keeps alive until it has run.
pub(super) type Held = Box<dyn Debug + Send>;

#[derive(Debug)]
pub(super) struct Queue {
    device: Arc<Device>,
    family: u32,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    raw: vk::Queue,
    /// Oldest first.
    running: VecDeque<(Arc<Submit>, Held)>,
    spare: Vec<Submit>,
}

/// A command buffer, and the fence of its submit.
#[derive(Debug)]
pub(super) struct Submit {
    device: Arc<Device>,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
}

impl Queue {
    pub fn new(device: Arc<Device>, raw: vk::Queue, family: u32) -> Self {
        Self {
            device,
            family,
            state: State { raw, running: VecDeque::new(), spare: Vec::new() }.into(),
        }
    }

    /// `record` has the command buffer to itself.
    pub fn submit(
        &self,
        held: Held,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<Arc<Submit>> {
        let (device, mut state) = (&self.device, self.retire()?);
        let submit = state.spare.pop().map_or_else(|| Submit::new(device, self.family), Ok)?;
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let commands = [submit.commands];
        // SAFETY: Any earlier work of these objects has run, and nothing else holds them. The lock and
        // the contract of `Context::new` keep others off the queue.
        unsafe {
            device.reset_fences(&[submit.fence]).map_err(failure)?;
            device.reset_command_pool(submit.pool, Default::default()).map_err(failure)?;
            device.begin_command_buffer(submit.commands, &once).map_err(failure)?;
            record(submit.commands);
            device.end_command_buffer(submit.commands).map_err(failure)?;
            let work = [vk::SubmitInfo::default().command_buffers(&commands)];
            device.queue_submit(state.raw, &work, submit.fence).map_err(failure)?;
        }
        let submit = Arc::new(submit);
        state.running.push_back((submit.clone(), held));
        Ok(submit)
    }

    pub fn wait(&self, submit: Arc<Submit>) -> Result<()> {
        submit.wait()?;
        drop(submit);
        self.retire().map(drop)
    }

    /// Lets go of what has run.
    fn retire(&self) -> Result<MutexGuard<'_, State>> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some((oldest, _)) = state.running.front()
            // SAFETY: The fence is live.
            && unsafe { self.device.get_fence_status(oldest.fence) }.map_err(failure)?
        {
            let done = state.running.pop_front().and_then(|(done, _)| Arc::into_inner(done));
            state.spare.extend(done);
        }
        Ok(state)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // Only a lost device fails here, and its work has ended too.
        self.running.iter().for_each(|(submit, _)| drop(submit.wait()));
    }
}

impl Submit {
    fn new(device: &Arc<Device>, family: u32) -> Result<Self> {
        let (pool, commands, fence) = Default::default();
        let mut own = Self { device: device.clone(), pool, commands, fence };
        // SAFETY: The device is live, and has that family.
        unsafe {
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            own.pool = device.create_command_pool(&pool, None).map_err(failure)?;
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(own.pool)
                .command_buffer_count(1);
            own.commands = device.allocate_command_buffers(&one).map_err(failure)?[0];
            own.fence = device.create_fence(&Default::default(), None).map_err(failure)?;
        }
        Ok(own)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: The fence is live and submitted, and is not reset while another holds it.
        unsafe { self.device.wait_for_fences(&[self.fence], true, u64::MAX) }.map_err(failure)
    }
}

impl Drop for Submit {
    fn drop(&mut self) {
        // SAFETY: The queue holds it until its work has run. A handle that was never made is null.
        unsafe {
            self.device.destroy_fence(self.fence, None);
            self.device.destroy_command_pool(self.pool, None);
        }
    }
}
