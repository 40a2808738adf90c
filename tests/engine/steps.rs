//! What a sampler with default options does to its slots, and moving a request between them.

use crate::fixture::{ENGINE, assert_refused};
use crate::gpu::{SamplerBuffers, Slots};
use wavepick::{
    Draw, ElementType::F32, Picker, SamplerOptions, Sampling, Shape, SlotCapacity, Status,
};

const FALLING: [f32; 8] = [8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0];
const FLAT: [f32; 200] = [0.0; 200];

fn slots(count: usize, history: usize) -> Slots {
    ENGINE.context.create_slots(count, SlotCapacity::new().history(history).stop_tokens(1)).unwrap()
}

/// The last of so many steps in one submit, in which every slot draws from the row.
fn step(slots: &Slots, row: &[f32], steps: usize) -> Vec<Draw> {
    let shape = Shape::new(slots.count(), row.len()).with_stride(0);
    let options = SamplerOptions::new().bias_and_penalties(true);
    let sampler = ENGINE.context.prepare_sampler(F32, Shape::new(8, 200), &options).unwrap();
    let (logits, results) = (ENGINE.upload(row), ENGINE.buffer(sampler.result_bytes()));
    let scratch = ENGINE.buffer(sampler.scratch_bytes());
    let buffers = SamplerBuffers::new(logits.slice(..), shape, slots, results.slice(..));
    ENGINE.run(&vec![&sampler.bind(&buffers.scratch(scratch.slice(..))).unwrap(); steps]);
    sampler.read_draws(results.slice(..), slots.count()).unwrap()
}

fn on_cpu(mut request: Sampling, row: &[f32], steps: usize) -> Vec<u32> {
    (0..steps).for_each(|_| drop(Picker::cpu().step(row, &mut request).unwrap()));
    request.progress().history
}

#[test]
fn recording_again_is_another_step_and_each_slot_says_its_own_seed() {
    let (slots, request) = (slots(4, 16), Sampling::new());
    (0..2).for_each(|slot| slots.write(slot, &request).unwrap());
    // Its seed is in use in a slot, at positions that the host cannot know.
    let request = request.history(&[7]);
    slots.write(2, &request).unwrap();
    slots.write_settings(3, &request).unwrap();
    step(&slots, &FLAT, 3);
    (0..4).for_each(|slot| slots.write_settings(slot, &Sampling::new().top_k(200)).unwrap());
    step(&slots, &FLAT, 3);

    let all: Vec<_> = (0..4).map(|slot| slots.read(slot).unwrap()).collect();
    assert_eq!(all[2].seed, request.current_seed());
    for (slot, own) in all.iter().enumerate() {
        let again = Sampling::new().seed(own.seed).history(if slot == 2 { &[7] } else { &[] });
        assert_eq!((own.generated, &own.history), (6, &on_cpu(again, &FLAT, 6)));
        assert!(all[..slot].iter().all(|other| other.seed != own.seed));
    }
}

#[test]
fn every_write_refuses_a_window_that_the_slot_cannot_hold() {
    let (slots, greedy) = (slots(1, 2), Sampling::new().temperature(0.0));
    let penalised = greedy.clone().presence_penalty(100.0);
    let wide = penalised.clone().penalty_window(64);
    assert_refused(slots.write(0, &wide), "penalty_window is 64, past the limit of 2");
    assert_refused(slots.write_settings(0, &wide), "penalty_window is 64, past the limit of 2");
    slots.write(0, &wide.max_tokens(3)).unwrap();

    slots.write(0, &greedy.history(&[0, 1, 2, 3])).unwrap();
    assert_refused(slots.write_settings(0, &penalised), "history is 4, past the limit of 2");
    slots.write_settings(0, &penalised.clone().penalty_window(2)).unwrap();
    assert_eq!(step(&slots, &FALLING, 1)[0].token, Some(0));

    // The host has not seen these steps, so the device has to say it.
    slots.write(0, &Sampling::new()).unwrap();
    step(&slots, &FALLING, 3);
    slots.write_settings(0, &penalised).unwrap();
    let draw = &step(&slots, &FALLING, 2)[0];
    assert_eq!((draw.token, draw.status), (None, Status::HISTORY_FULL));
    assert_eq!(slots.read(0).unwrap().ended, Some(Status::HISTORY_FULL));
}

#[test]
fn a_request_moves_to_a_larger_slot_with_its_counts_and_without_what_was_dropped() {
    let settings = Sampling::new().seed(5).frequency_penalty(9.0).penalty_window(3).max_tokens(12);
    let (small, large, request) = (slots(1, 3), slots(1, 11), settings.clone().history(&[1, 2]));
    small.write(0, &request).unwrap();
    step(&small, &FALLING, 7);
    let moved = small.read(0).unwrap();
    large.write(0, &settings.clone().resume(&moved)).unwrap();
    assert_eq!(large.read(0).unwrap(), moved);
    assert_refused(large.write_settings(0, &settings.clone().penalty_window(4)), "history is 4");

    large.write_settings(0, &settings).unwrap();
    assert_eq!(step(&large, &FALLING, 9)[0].status, Status::MAX_TOKENS | Status::SKIPPED);
    let end = large.read(0).unwrap();
    assert_eq!((end.generated, end.dropped), (12, 6));
    assert_eq!(end.history, on_cpu(request, &FALLING, 12)[6..]);
}

#[test]
fn a_stopped_request_stays_stopped_when_it_is_written_back() {
    let settings = || Sampling::new().temperature(0.0).stop_tokens(&[0]).min_tokens(2);
    for room in [0, 8] {
        let slots = slots(2, room);
        slots.write(0, &settings().history(&[0])).unwrap();
        step(&slots, &FALLING, 4);
        let stopped = slots.read(0).unwrap();
        assert_eq!((stopped.stopped_at, stopped.generated), (Some(0), 3));

        slots.write(0, &settings().history(&stopped.history).position(stopped.position)).unwrap();
        slots.write(1, &settings().resume(&stopped)).unwrap();
        for draw in step(&slots, &FALLING, 2) {
            assert_eq!((draw.token, draw.status), (Some(0), Status::STOPPED | Status::SKIPPED));
        }
        // As a prompt, the same text goes on.
        let prompt = settings().history(&stopped.history).prompt_length(stopped.history.len());
        slots.write(0, &prompt).unwrap();
        assert_eq!(step(&slots, &FALLING, 1)[0].token, Some(1));
    }
}
