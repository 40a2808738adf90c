//! A history's length, after more steps than any test could take.

use super::any_context;
use crate::dispatch::SamplerBuffers;
use crate::kernel::slot::Header;
use crate::{ElementType, SamplerOptions, Sampling, Shape, SlotCapacity};

#[test]
fn the_ring_keeps_its_order_where_the_length_would_wrap() {
    let (context, shape) = (any_context(), Shape::new(1, 12));
    let options = SamplerOptions::new().promise_top_k(1).bias_and_penalties(true);
    let sampler = context.prepare_sampler(ElementType::F32, shape, &options).unwrap();
    let logits = context.upload(&[0.0_f32; 12]).unwrap();
    let results = context.create_buffer(sampler.result_bytes()).unwrap();
    let scratch = context.create_buffer(sampler.scratch_bytes()).unwrap();
    let slots = context.create_slots(1, SlotCapacity::new().history(7)).unwrap();
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    let step = sampler.bind(&buffers.scratch(scratch.slice(..))).unwrap();

    for length in [0xEFFF_FFF8, u32::MAX - 2] {
        let request = Sampling::new().temperature(0.0).history(&[99; 7]).presence_penalty(1.0);
        slots.write(0, &request.penalty_window(7)).unwrap();
        slots.write_words(0, Header::constant("SLOT_LENGTH") as usize, &[length]).unwrap();
        context.run(&vec![step.clone(); 19]).unwrap();
        assert_eq!(slots.read(0).unwrap().history, [4, 5, 6, 7, 0, 1, 2]);
    }
}
