//! What is particular to a browser: nothing may block, errors come late, and bindings may not overlap.

use std::fmt::Debug;

use futures_lite::future::{poll_once, zip};
use wasm_bindgen::prelude::*;
use wavepick::wgpu31::{Context, ContextOptions, TopKBuffers, device_descriptor, wgpu};
use wavepick::{
    Backend, BlockFormat, ElementType, Logits, Picker, Result, Sampling, Shape, TopK, WeightShape,
};

const ROW: [f32; 4] = [0.5, 3.0, -1.0, 2.0];

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

async fn own_device() -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = instance.request_adapter(&Default::default()).await.unwrap();
    adapter.request_device(&device_descriptor(&adapter)).await.unwrap()
}

/// It panics on a failure.
#[wasm_bindgen]
pub async fn test_api() {
    the_cpu_needs_no_waiting_and_its_seeds_are_random();
    let picker = Picker::open_async(Backend::Wgpu).await.unwrap();
    a_blocking_call_is_refused(&picker).await;
    calls_run_side_by_side_and_can_be_dropped(&picker).await;
    for any in [&picker, &Picker::cpu()] {
        a_result_too_large_to_count_in_32_bits_is_refused(any).await;
    }

    let (device, queue) = own_device().await;
    assert_refused(Context::new(&device, &queue), "`_async` form");
    assert_refused(Context::new_async(&device, &own_device().await.1).await, "another device's");
    let options = ContextOptions::new().pooled(true);
    let context = Context::with_options_async(&device, &queue, &options).await.unwrap();
    ranges_of_one_buffer_keep_their_bindings_apart(&context).await;
    work_that_the_browser_refuses_gives_an_error_and_no_answer(&context).await;
    let context = Context::new_async(&device, &queue).await.unwrap();
    let buffer = context.upload(&ROW).unwrap();
    device.destroy();
    assert_refused(context.read_async::<f32>(buffer.slice(..)).await, "lost");
}

fn the_cpu_needs_no_waiting_and_its_seeds_are_random() {
    let picker = Picker::auto();
    assert_eq!(picker.device().backend, Backend::Cpu);
    assert_eq!(picker.argmax(&ROW).unwrap(), [Some(1)]);
    assert_ne!(Sampling::new().current_seed(), Sampling::new().current_seed());
}

async fn a_blocking_call_is_refused(picker: &Picker) {
    assert_refused(Picker::open(Backend::Wgpu), "`Picker::open_async`");
    assert_refused(Picker::on(picker.device()), "`_async` form");
    assert_refused(picker.argmax(&ROW), "`_async` form");
    assert_eq!(Picker::auto_async().await.argmax_async(&ROW).await.unwrap(), [Some(1)]);
}

async fn calls_run_side_by_side_and_can_be_dropped(picker: &Picker) {
    assert!(poll_once(picker.argmax_async(&ROW)).await.is_none());
    let (best, worst) = (TopK::new(2), TopK::new(2).smallest(true));
    let both = zip(picker.top_k_async(&ROW, &best), picker.top_k_async(&ROW, &worst)).await;
    assert_eq!([both.0.unwrap().indices, both.1.unwrap().indices], [[1, 3], [2, 0]]);
}

async fn a_result_too_large_to_count_in_32_bits_is_refused(picker: &Picker) {
    let head =
        picker.load_head(WeightShape::new(BlockFormat::F16, 1 << 16, 8), &[0; 1 << 20]).unwrap();
    assert_refused(head.logits_async(&vec![0.0; 8 << 16]).await, "out of memory");
    let rows = Logits::new(&ROW, Shape::new(1 << 24, 4).with_stride(0));
    assert_refused(picker.top_k_async(rows, &TopK::new(256)).await, "out of memory");
}

async fn argmax(
    context: &Context,
    logits: wgpu::BufferSlice<'_>,
    index: wgpu::BufferSlice<'_>,
) -> Result<Vec<u32>> {
    let shape = Shape::new(1, ROW.len());
    let prepared = context.prepare_argmax(ElementType::F32, shape)?;
    context.run(&[prepared.bind(&TopKBuffers::new(logits, shape, index))?])?;
    context.read_async(index).await
}

async fn ranges_of_one_buffer_keep_their_bindings_apart(context: &Context) {
    let pool = context.upload(&ROW.repeat(32)).unwrap();
    let at = |byte| argmax(context, pool.slice(..16), pool.slice(byte..byte + 4));
    assert_refused(at(16).await, "start each at a multiple of 256 bytes");
    assert_eq!(at(256).await.unwrap(), [1]);
}

async fn work_that_the_browser_refuses_gives_an_error_and_no_answer(context: &Context) {
    let (gone, index) = (context.upload(&ROW).unwrap(), context.create_buffer(4).unwrap());
    gone.destroy();
    let read = || context.read_async::<u32>(index.slice(..));
    let mut earlier = std::pin::pin!(read());
    assert!(poll_once(&mut earlier).await.is_none());
    // Neither a read that is dropped nor one that ends meanwhile may take the error away.
    assert!(poll_once(argmax(context, gone.slice(..), index.slice(..))).await.is_none());
    let (earlier, (first, second)) = zip(earlier, zip(read(), read())).await;
    assert_eq!(earlier.unwrap(), [0]);
    for later in [first, second, read().await] {
        assert_refused(later, "destroyed");
    }
}
