//! Writing, reading a mappable buffer in place, and reading from a device that is gone.

use std::task::{Context, Waker};

use wavepick::{ElementType, Shape};

use crate::gpu::{
    self,
    wgpu::{self, BufferUsages},
};

use crate::fixture::{ENGINE, Engine, assert_refused};

fn mappable(engine: &Engine, words: &[u32]) -> wgpu::Buffer {
    let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
    let buffer = engine.raw_buffer(4 * words.len() as u64, usage);
    engine.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(words));
    engine.queue.submit([]);
    buffer
}

#[test]
fn any_whole_words_are_read_and_the_buffer_is_left_unmapped() {
    let buffer = mappable(&ENGINE, &[1, 2, 3, 4, 5]);
    let read = |bytes| ENGINE.context.read::<u32>(buffer.slice(bytes)).unwrap();
    assert_eq!([read(0..8), read(4..12), read(12..20)], [[1, 2], [2, 3], [4, 5]]);

    let mut cancelled = Box::pin(ENGINE.context.read_async::<u32>(buffer.slice(..)));
    drop(cancelled.as_mut().poll(&mut Context::from_waker(Waker::noop())));
    drop(cancelled);
    ENGINE.queue.write_buffer(&buffer, 4, &[9, 0, 0, 0]);
    ENGINE.queue.submit([]);
    assert_eq!(read(0..8), [1, 9]);
}

#[test]
fn a_buffer_that_the_caller_has_mapped_is_refused_and_stays_mapped() {
    let buffer = mappable(&ENGINE, &[7]);
    let (sender, mapped) = std::sync::mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    ENGINE.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    mapped.recv().unwrap().unwrap();
    let view = buffer.get_mapped_range(..).unwrap();
    assert_refused(
        ENGINE.context.read::<u32>(buffer.slice(..)),
        "range is in a buffer that is mapped",
    );
    assert_eq!(*view, [7, 0, 0, 0]);
}

#[test]
fn a_buffer_of_another_device_is_an_error_and_no_hang() {
    // The owner is this test's alone: if another test polled it, the mapping would succeed.
    let owner = Engine::new();
    let buffer = mappable(&owner, &[7]);
    let error = ENGINE.context.read::<u32>(buffer.slice(..)).unwrap_err();
    assert!(matches!(error, wavepick::Error::Device { .. }), "{error}");
    assert_eq!(owner.words(&buffer), [7]);
}

#[test]
fn a_destroyed_device_is_named_as_lost() {
    let engine = Engine::new();
    let (plain, mappable) = (engine.upload(&[7_u32]), mappable(&engine, &[7]));
    engine.device.destroy();
    let (context, lost) = (&engine.context, "the device failed: it is lost");
    assert_refused(context.read::<u32>(mappable.slice(..)), lost);
    assert_refused(context.read::<u32>(plain.slice(..)), lost);
    assert_refused(context.create_buffer(4), lost);
    assert_refused(context.prepare_argmax(ElementType::F32, Shape::new(1, 4)), lost);
    assert_refused(gpu::Context::new(&engine.device, &engine.queue), lost);
}

#[test]
fn a_write_lands_in_its_range_or_names_what_is_wrong() {
    let (context, buffer) = (&ENGINE.context, ENGINE.upload(&[1_u32, 2, 3]));
    context.write(buffer.slice(4..), &[7_u32]).unwrap();
    assert_refused(context.write(buffer.slice(8..), &[0_u32; 2]), "range holds 4 bytes, but 8");
    assert_refused(context.write(buffer.slice(..), &[0_u16; 3]), "range is bytes 0 to 6");
    assert_refused(context.write(buffer.slice(2..), &[0_u32]), "range is bytes 2 to 6");
    let unwritable = ENGINE.raw_buffer(4, BufferUsages::STORAGE);
    assert_refused(context.write(unwritable.slice(..), &[0_u32]), "range is in a buffer with");
    assert_eq!(ENGINE.words(&buffer), [1, 7, 3]);
}
