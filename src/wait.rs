//! Waiting for a device, on this thread or another.
//!
//! Each operation is written once, as a future. A driver's own ways to wait all block a thread, so
//! under [`block_on`] the caller's thread waits, and under any other executor a new one does.
//! A browser has neither: there a device wakes its future, and a blocking call gets an error.

use std::pin::{Pin, pin};
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

pub(crate) type Task<'a, T> = Pin<Box<dyn Future<Output = crate::Result<T>> + Send + 'a>>;

/// It is known by its address.
static BLOCKING: LazyLock<Waker> = LazyLock::new(|| Waker::noop().clone());

/// Finishes a future that waits only through this module.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(&BLOCKING)) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!("nothing yields to this waker"),
    }
}

#[cfg(has_gpu)]
pub(crate) async fn may_block() -> bool {
    std::future::poll_fn(|context| Poll::Ready(std::ptr::eq(context.waker(), &*BLOCKING))).await
}

/// For a call that is about to wait for a browser.
#[cfg(has_wgpu)]
pub(crate) async fn refuse_to_block_a_browser() -> crate::Result<()> {
    let reason = "a browser cannot block while its GPU works; await this call's `_async` form";
    match cfg!(web) && may_block().await {
        true => {
            Err(crate::Error::Unavailable { backend: crate::Backend::Wgpu, reason: reason.into() })
        }
        false => Ok(()),
    }
}

/// Does work that blocks.
#[cfg(all(has_gpu, not(web)))]
pub(crate) async fn wait_for<T: Send + 'static>(
    work: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> crate::Result<T> {
    if may_block().await {
        return work();
    }
    let (sender, result) = futures_channel::oneshot::channel();
    let waiter = std::thread::Builder::new().name("wavepick wait".into());
    waiter.spawn(move || drop(sender.send(work()))).map_err(crate::Error::device)?;
    result.await.map_err(crate::Error::device)?
}

#[cfg(has_gpu)]
#[test]
fn only_a_blocking_call_waits_on_its_own_thread() {
    let waiter = || wait_for(|| Ok(std::thread::current().id()));
    assert_eq!(block_on(waiter()), Ok(std::thread::current().id()));
    assert_ne!(pollster::block_on(waiter()), Ok(std::thread::current().id()));
}
