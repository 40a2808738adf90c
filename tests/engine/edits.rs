//! What the host does around an edit. The conformance list has what the device does.

use wavepick::{ElementType::F32, Picker, SamplerOptions, Sampling, Shape, SlotCapacity, Status};

use crate::fixture::{ENGINE, assert_refused};
use crate::gpu::{SamplerBuffers, Slots};

fn slots(history: usize) -> Slots {
    ENGINE.context.create_slots(3, SlotCapacity::new().history(history)).unwrap()
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    let (slots, request) = (slots(8), Sampling::new().seed(1).history(&[4, 5]));
    slots.write(0, &request).unwrap();
    assert_refused(slots.append(1, &[1]), "slot is 1, which is empty");
    assert_refused(slots.write_settings(1, &request.clone().top_p(2.0)), "top_p is 2");
    assert_refused(slots.fork(1, 0, 1), "slot is 1, which is empty");
    assert_refused(slots.truncate(3, 0), "slot is 3, but must be below");
    assert_refused(slots.fork(0, 3, 1), "slot is 3, but must be below");
    assert_refused(slots.fork(0, 0, 1), "to is 0, but must be another slot");
    assert_refused(slots.truncate(0, 1), "length is 1, but must be at least the prompt's 2");
    assert_refused(slots.append(0, &vec![0; (1 << 22) + 1]), "history is 4194305");
    assert_eq!(slots.read(0).unwrap(), request.progress());

    slots.write_settings(0, &request.prompt_length(1)).unwrap();
    slots.truncate(0, 1).unwrap();
    assert_eq!(slots.read(0).unwrap().history, [4]);
    slots.clear(0).unwrap();
    assert_refused(slots.truncate(0, 1), "slot is 0, which is empty");
}

#[test]
fn only_a_random_seed_changes_where_its_noise_would_be_used_again() {
    for (request, is_random) in [(Sampling::new(), true), (Sampling::new().seed(7), false)] {
        let slots = slots(0);
        let seed = |slot| slots.read(slot).unwrap().seed;
        slots.write(0, &request).unwrap();
        let first = seed(0);
        slots.append(0, &[1, 2]).unwrap();
        slots.truncate(0, 2).unwrap();
        slots.fork(0, 1, 0).unwrap();
        assert_eq!((seed(0), seed(1) != first), (first, is_random));
        slots.truncate(0, 1).unwrap();
        let later = [seed(0), seed(1)];
        assert_eq!(later[0] != first, is_random);
        (0..2).for_each(|slot| slots.write_settings(slot, &request).unwrap());
        assert_eq!([seed(0), seed(1)], later);
    }
}

#[test]
fn new_settings_do_not_bring_back_what_a_roll_back_lost() {
    let (slots, request) = (slots(3), Sampling::new().presence_penalty(1.0).penalty_window(3));
    slots.write(0, &request).unwrap();
    slots.append(0, &[1, 2, 3, 4, 5]).unwrap();
    slots.truncate(0, 4).unwrap();
    for (window, ended) in [(3, Some(Status::HISTORY_FULL)), (2, None)] {
        slots.write_settings(0, &request.clone().penalty_window(window)).unwrap();
        let progress = slots.read(0).unwrap();
        assert_eq!((progress.history, progress.dropped, progress.ended), (vec![3, 4], 2, ended));
    }
}

#[test]
fn an_append_keeps_the_ring_in_order_where_the_length_laps() {
    let (slots, mut far) = (slots(3), Sampling::new().history(&[1, 2, 3]).progress());
    far.dropped = 0xF000_0000;
    slots.write(0, &Sampling::new().resume(&far)).unwrap();
    for (tokens, history) in
        [(&[4, 5][..], [3, 4, 5]), (&[6, 7, 8, 9], [7, 8, 9]), (&[1], [8, 9, 1])]
    {
        slots.append(0, tokens).unwrap();
        assert_eq!(slots.read(0).unwrap().history, history);
    }
}

#[test]
fn a_fork_keeps_its_stream_through_shared_settings_and_a_move() {
    let (slots, settings) = (slots(0), Sampling::new().seed(7).stream(3));
    let (row, shape) = ([0.0_f32; 200], Shape::new(3, 200).with_stride(0));
    let sampler = ENGINE.context.prepare_sampler(F32, shape, &SamplerOptions::new()).unwrap();
    let (logits, results) = (ENGINE.upload(&row), ENGINE.buffer(sampler.result_bytes()));
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    slots.write(0, &settings).unwrap();
    slots.fork(0, 1, 4).unwrap();
    slots.write(2, &settings.clone().resume(&slots.read(1).unwrap())).unwrap();
    let (warmer, mut twin) = (settings.clone().temperature(2.0), settings.fork(4));
    (0..3).for_each(|slot| slots.write_settings(slot, &warmer).unwrap());
    twin.write_settings(&warmer).unwrap();
    ENGINE.run(&[&sampler.bind(&buffers).unwrap()]);
    let [own, forked] =
        [warmer, twin].map(|any| Picker::cpu().sample(&row, &any).unwrap()[0].token.unwrap());
    assert_eq!(ENGINE.words(&results)[..3], [own, forked, forked]);
    assert_ne!(own, forked);
}

#[test]
fn a_state_outlives_new_settings_of_its_own_sampler_and_no_others() {
    let (slots, request) = (slots(0), Sampling::new().seed(1).mirostat(2).state(3.5));
    for (settings, state) in [
        (Sampling::new().mirostat(2).mirostat_tau(1.0), Some(3.5)),
        (Sampling::new().adaptive_target(0.2), None),
        (Sampling::new(), None),
    ] {
        let mut on_host = request.clone();
        slots.write(0, &request).unwrap();
        slots.write_settings(0, &settings).unwrap();
        on_host.write_settings(&settings).unwrap();
        assert_eq!((slots.read(0).unwrap().state, on_host.progress().state), (state, state));
    }
}

#[test]
fn a_slot_refuses_rules_that_it_has_no_room_for() {
    let (slots, text) = (slots(8), Sampling::new().history(&[1; 9]));
    assert_refused(slots.write(0, &text.clone().banned_sequences(&[&[1, 2]])), "sequences");
    assert_refused(slots.write(0, &text.clone().no_repeat_ngram(2)), "history");
    assert_refused(slots.write(0, &text.clone().dry_multiplier(1.0)), "history");
    slots.write(0, &text.dry_multiplier(1.0).dry_window(8)).unwrap();
}

#[test]
fn a_state_is_resumed_only_by_its_own_sampler() {
    let (slots, new) = (slots(0), Sampling::new);
    let samplers = [new().mirostat(2), new().adaptive_target(0.3)];
    for (own, request) in samplers.iter().enumerate() {
        slots.write(0, &request.clone().state(0.5)).unwrap();
        for (other, settings) in samplers.iter().enumerate() {
            let resumed = settings.clone().resume(&slots.read(0).unwrap());
            assert_eq!(resumed.progress().state, (own == other).then_some(0.5));
        }
    }
}

#[test]
fn a_text_that_ended_at_a_stop_sequence_stays_ended_when_it_is_written_back() {
    let slots =
        ENGINE.context.create_slots(1, SlotCapacity::new().history(8).sequences(2)).unwrap();
    let settings = Sampling::new().stop_sequences(&[&[3, 1]]);
    slots.write(0, &settings).unwrap();
    slots.append(0, &[3, 1]).unwrap();
    slots.write(0, &settings.history(&slots.read(0).unwrap().history)).unwrap();
    assert_eq!(slots.read(0).unwrap().ended, Some(Status::STOPPED));
}
