//! Waiting for a device, on this thread or another.

/// A driver's own ways to wait all block a thread.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Wait {
    /// This thread waits.
    Blocking,
    /// Another thread waits, so that any executor can await the result.
    Yielding,
}

#[cfg(has_gpu)]
impl Wait {
    pub async fn for_work<T: Send + 'static>(
        self,
        work: impl FnOnce() -> crate::Result<T> + Send + 'static,
    ) -> crate::Result<T> {
        match self {
            Self::Blocking => work(),
            Self::Yielding => {
                let (sender, result) = futures_channel::oneshot::channel();
                let waiter = std::thread::Builder::new().name("wavepick wait".into());
                waiter.spawn(move || drop(sender.send(work()))).map_err(crate::Error::device)?;
                result.await.map_err(crate::Error::device)?
            }
        }
    }
}
