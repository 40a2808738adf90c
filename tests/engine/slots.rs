//! Slots and results as requests come, change and go.

use crate::gpu::SamplerBuffers;
use wavepick::{
    ElementType::F32, LogProbs, NONE, Picker, SamplerOptions, Sampling, Shape, SlotCapacity, Status,
};

use crate::fixture::{ENGINE, assert_refused};

#[test]
fn slots_change_under_one_binding() {
    let row = [0.0_f32; 200];
    let shape = Shape::new(2, row.len()).with_stride(0);
    let counted_on_host = SamplerOptions::new().chain(false);
    let sampler = ENGINE.context.prepare_sampler(F32, shape, &counted_on_host).unwrap();
    let (logits, results) = (ENGINE.upload(&row), ENGINE.buffer(sampler.result_bytes()));
    let slots = ENGINE.context.create_slots(2, SlotCapacity::new()).unwrap();
    let bound = sampler
        .bind(&SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..)))
        .unwrap();
    let assert_draws_as = |request: Sampling| {
        ENGINE.run(&[&bound]);
        let token = Picker::cpu().sample(&row, &[request]).unwrap()[0].token;
        let words = [token.unwrap(), NONE, Status::OK.bits(), Status::BAD_SETTINGS.bits()];
        assert_eq!(ENGINE.words(&results), words);
        let draws = pollster::block_on(sampler.read_draws_async(results.slice(..), 2)).unwrap();
        assert_eq!((draws[0].token, draws[0].kept, draws[1].token), (token, None, None));
    };

    let first = Sampling::new().seed(1).position(5);
    slots.write(0, &first).unwrap();
    assert_draws_as(first.clone());
    slots.write_position(0, 6).unwrap();
    assert_draws_as(first.position(6));
    let second = Sampling::new().seed(2).top_k(100);
    slots.write_settings(0, &second).unwrap();
    assert_draws_as(second.clone().position(6));

    assert_refused(slots.write(2, &second), "slot is 2");
    assert_refused(slots.write(0, &second.clone().min_p(2.0)), "min_p is 2");
    assert_refused(slots.write_settings(0, &second.clone().temperature(-1.0)), "temperature is -1");
    assert_draws_as(second.position(6));

    let one_slot = ENGINE.context.create_slots(1, SlotCapacity::new()).unwrap();
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &one_slot, results.slice(..));
    assert_refused(sampler.bind(&buffers), "slots holds 1 slots, but 2");
    assert_refused(sampler.read_draws(results.slice(..), 3), "rows is 3, past the limit of 2");
    assert_refused(sampler.read_draws(results.slice(..8), 1), "results holds 8 bytes, but 16");
    assert_refused(ENGINE.context.create_slots(usize::MAX, SlotCapacity::new()), "slot count");
}

#[test]
fn results_keep_their_places_as_the_batch_changes() {
    let options = SamplerOptions::new().count_kept(true);
    let sampler = ENGINE.context.prepare_sampler(F32, Shape::new(3, 2), &options).unwrap();
    let logits = ENGINE.upload(&[f32::NAN, 1.0, 0.0, 90.0]);
    let (results, slots) = (
        ENGINE.buffer(sampler.result_bytes()),
        ENGINE.context.create_slots(2, SlotCapacity::new()).unwrap(),
    );
    (0..2).for_each(|slot| slots.write(slot, &Sampling::new()).unwrap());
    let buffers =
        SamplerBuffers::new(logits.slice(..), Shape::new(2, 2), &slots, results.slice(..));
    ENGINE.run(&[&sampler.bind(&buffers).unwrap()]);
    assert_eq!(
        ENGINE.words(&results),
        [[1, 1, 0], [Status::HAD_NAN.bits(), 0, 0], [1, 2, 0]].concat()
    );
    let [first] = &sampler.read_draws(results.slice(..), 1).unwrap()[..] else {
        panic!("not one draw")
    };
    assert_eq!((first.token, first.status, first.kept), (Some(1), Status::HAD_NAN, Some(1)));
}

#[test]
fn requests_join_change_and_leave_while_steps_are_chained() {
    let row: Vec<_> = (0..200_u8).map(|token| f32::from(token % 7)).collect();
    let shape = Shape::new(2, row.len()).with_stride(0);
    let options = SamplerOptions::new().slot_map(true).bias_and_penalties(true);
    let sampler = ENGINE.context.prepare_sampler(F32, shape, &options).unwrap();
    let capacity = SlotCapacity::new().history(64).bias(2).stop_tokens(1);
    let slots = ENGINE.context.create_slots(3, capacity).unwrap();
    let (logits, map) = (ENGINE.upload(&row), ENGINE.buffer(8));
    let (results, scratch) =
        (ENGINE.buffer(sampler.result_bytes()), ENGINE.buffer(sampler.scratch_bytes()));
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    let step = sampler.bind(&buffers.scratch(scratch.slice(..)).slot_map(map.slice(..))).unwrap();
    let run = |rows: [u32; 2], steps: usize| {
        ENGINE.queue.write_buffer(&map, 0, bytemuck::cast_slice(&rows));
        ENGINE.run(&vec![&step; steps]);
        sampler.read_draws(results.slice(..), 2).unwrap()
    };
    let on_cpu = |request: &Sampling, so_far: &[u32], steps: usize| {
        let mut request = request.clone().history(so_far).position(so_far.len() as u32);
        let mut text = so_far.to_vec();
        for _ in 0..steps {
            let draw = &Picker::cpu().sample(&row, &[request.clone()]).unwrap()[0];
            text.extend(draw.token);
            request.advance(draw);
        }
        text
    };
    let history = |slot| slots.read(slot).unwrap().history;

    let first = Sampling::new().seed(1).top_k(30).frequency_penalty(0.5);
    slots.write(2, &first).unwrap();
    run([2, NONE], 10);
    let text = on_cpu(&first, &[], 10);
    assert_eq!(history(2), text);

    let changed = first.top_k(0).repetition_penalty(3.0).penalty_window(12).bias(&[(0, 7.0)]);
    let second = Sampling::new().seed(2).top_p(0.5);
    slots.write_settings(2, &changed.clone().history(&[9]).position(9)).unwrap();
    slots.write(0, &second).unwrap();
    run([0, 2], 15);
    assert_eq!([history(2), history(0)], [on_cpu(&changed, &text, 15), on_cpu(&second, &[], 15)]);

    slots.write_settings(0, &Sampling::new().bias(&[(5, 99.0)]).stop_tokens(&[5])).unwrap();
    slots.clear(2).unwrap();
    let draws = run([2, 0], 3);
    assert_eq!((draws[0].token, draws[0].status), (None, Status::BAD_SETTINGS));
    assert_eq!((draws[1].token, draws[1].status), (Some(5), Status::STOPPED | Status::SKIPPED));
    let stopped = pollster::block_on(slots.read_async(0)).unwrap();
    assert_eq!((stopped.position, stopped.history.len(), stopped.stopped_at), (16, 16, Some(5)));

    slots.write(0, &second).unwrap();
    run([NONE, 0], 2);
    assert_eq!(history(0), on_cpu(&second, &[], 2));
}

#[test]
fn a_request_must_fit_its_slot() {
    let create = |capacity| ENGINE.context.create_slots(1, capacity);
    let slots = create(SlotCapacity::new().history(3).bias(1)).unwrap();
    let long = Sampling::new().history(&[1, 2, 3, 4, 5]).presence_penalty(1.0);
    assert_refused(slots.write(0, &long), "history is 5, past the limit of 3");
    slots.write(0, &long.clone().penalty_window(3)).unwrap();
    let progress = slots.read(0).unwrap();
    assert_eq!((progress.dropped, progress.history), (2, vec![3, 4, 5]));
    assert_refused(slots.write(0, &Sampling::new().bias(&[(0, 1.0); 2])), "bias is 2");
    assert_refused(slots.write_settings(0, &Sampling::new().stop_tokens(&[0])), "stop_tokens is 1");
    assert_refused(slots.read(1), "slot is 1");
    assert_refused(slots.clear(1), "slot is 1");

    let bare = create(SlotCapacity::new()).unwrap();
    assert_refused(bare.write_settings(0, &long), "the slots' history capacity is 0");
    assert_refused(create(SlotCapacity::new().history(usize::MAX)), "history is");
    assert_refused(create(SlotCapacity::new().bias(1 << 16)), "bias is 65536");
}

#[test]
fn a_binding_has_the_buffers_that_its_options_ask_for() {
    let shape = Shape::new(3, 2);
    let prepare = |options: SamplerOptions| ENGINE.context.prepare_sampler(F32, shape, &options);
    let (logits, results, list) = (ENGINE.buffer(24), ENGINE.buffer(64), ENGINE.buffer(12));
    let slots = ENGINE.context.create_slots(3, SlotCapacity::new()).unwrap();
    let buffers = || SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    let (list, short, masks) = (list.slice(..), list.slice(..4), Shape::new(3, 1));

    let plain = prepare(SamplerOptions::new()).unwrap();
    assert_refused(plain.bind(&buffers().slot_map(list)), "slot_map is passed");
    assert_refused(plain.bind(&buffers().masks(list, masks)), "masks is passed");
    assert_refused(plain.bind(&buffers().drafts(list)), "drafts is passed");
    assert_refused(plain.read_verified(results.slice(..), 3), "verify is off");

    let verifier = prepare(SamplerOptions::new().verify(true).masks(true)).unwrap();
    let bind = |buffers: SamplerBuffers| verifier.bind(&buffers);
    let whole = || buffers().slot_map(list).drafts(list.slice(..8));
    assert!(bind(whole()).is_ok());
    assert_refused(bind(buffers().slot_map(list)), "drafts is missing");
    assert_refused(bind(buffers().drafts(list)), "slot_map is missing");
    assert_refused(bind(whole().drafts(short)), "drafts holds 4 bytes, but 8");
    assert_refused(bind(whole().slot_map(short)), "slot_map holds 4 bytes, but 12");
    assert_refused(bind(whole().slot_map(results.slice(..))), "results and slot_map overlap");
    assert_refused(bind(whole().mask_map(list)), "mask_map is set");
    assert_refused(bind(whole().masks(list, Shape::new(2, 1))), "masks holds 2 rows, but 3");
    assert_refused(bind(whole().masks(list, masks.with_stride(usize::MAX))), "masks holds 3 words");
    assert_refused(bind(whole().masks(list, masks).mask_map(short)), "mask_map holds 1 entries");

    let many = Shape::new(65_536, 2);
    let chained = ENGINE.context.prepare_sampler(F32, many, &SamplerOptions::new().slot_map(true));
    assert_refused(chained, "rows is 65536, past the limit of 65535");
    assert_refused(prepare(SamplerOptions::new().log_probs(257)), "log_probs is 257");
}

#[test]
fn every_result_array_lies_in_its_range() {
    use wavepick::ResultArray as Array;
    let options = SamplerOptions::new().promise_top_k(1).count_kept(true).verify(true).log_probs(2);
    let shape = Shape::new(3, 2);
    let sampler = ENGINE.context.prepare_sampler(F32, shape, &options).unwrap();
    let slots = ENGINE.context.create_slots(1, SlotCapacity::new()).unwrap();
    slots.write(0, &Sampling::new().temperature(0.0).log_probs(LogProbs::Final, 2)).unwrap();
    let logits = ENGINE.upload(&[0.0_f32, 1.0, 2.0, 0.0, 0.0, 3.0]);
    let (map, drafts) = (ENGINE.upload(&[0_u32; 3]), ENGINE.upload(&[1_u32, 1]));
    let (results, scratch) =
        (ENGINE.buffer(sampler.result_bytes()), ENGINE.buffer(sampler.scratch_bytes()));
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    let buffers =
        buffers.scratch(scratch.slice(..)).slot_map(map.slice(..)).drafts(drafts.slice(..));
    ENGINE.run(&[&sampler.bind(&buffers).unwrap()]);

    let (one, two) = (1.0_f32.to_bits(), 2.0_f32.to_bits());
    let arrays: [(_, &[u32]); 9] = [
        (Array::Tokens, &[1, 0, NONE]),
        (Array::Statuses, &[0, 0, Status::SKIPPED.bits()]),
        (Array::Kept, &[1, 1, 0]),
        (Array::Accepted, &[1, NONE, NONE]),
        (Array::NextTokens, &[0, NONE, NONE]),
        (Array::LogProbs, &[0, 0, NONE]),
        (Array::BestTokens, &[1, NONE, 0, NONE, NONE, NONE]),
        (Array::BestLogits, &[one, NONE, two, NONE, NONE, NONE]),
        (Array::BestLogProbs, &[0, NONE, 0, NONE, NONE, NONE]),
    ];
    for (array, words) in arrays {
        let range = results.slice(sampler.result_range(array).unwrap());
        assert_eq!(ENGINE.context.read::<u32>(range).unwrap(), words, "{array:?}");
    }
    let plain = ENGINE.context.prepare_sampler(F32, shape, &SamplerOptions::new()).unwrap();
    assert_eq!(
        [Array::Tokens, Array::Kept].map(|array| plain.result_range(array)),
        [Some(0..12), None]
    );
    let options = SamplerOptions::new().verify(true).count_kept(true).i64_tokens(true);
    let wide = ENGINE.context.prepare_sampler(F32, shape, &options).unwrap();
    assert_eq!(
        [Array::Tokens, Array::Accepted, Array::NextTokens].map(|array| wide.result_range(array)),
        [Some(0..24), Some(48..60), Some(64..88)]
    );
}
