//! A request's seed, position and ends at the slice level, where every backend shares them.

use std::collections::HashSet;

use wavepick::{Logits, NONE, Order, Picker, Sampling, Shape, Status};

/// Two independent draws agree once in 65,536 times.
static FLAT: [f32; 1 << 16] = [0.0; 1 << 16];

fn token(request: &Sampling) -> u32 {
    Picker::cpu().sample(&FLAT, request).unwrap()[0].token.unwrap()
}

fn text(request: &mut Sampling, steps: usize) -> Vec<u32> {
    (0..steps).flat_map(|_| Picker::cpu().step(&FLAT, request).unwrap()[0].token).collect()
}

#[track_caller]
fn assert_independent(tokens: impl Iterator<Item = u32>) {
    let tokens: Vec<_> = tokens.collect();
    assert!(HashSet::<_>::from_iter(&tokens).len() + 5 > tokens.len(), "{tokens:?}");
}

#[test]
fn without_a_seed_rows_clones_calls_and_threads_are_independent() {
    let rows = Logits::new(&FLAT, Shape::new(32, FLAT.len()).with_stride(0));
    let mut under_way = Sampling::new();
    text(&mut under_way, 2);
    for request in [Sampling::new(), Sampling::new().position(9), under_way] {
        let draws = Picker::cpu().sample(rows, &vec![request.clone(); 32]).unwrap();
        assert_independent(draws.iter().flat_map(|draw| draw.token));
        assert_independent((0..32).map(|_| token(&request)));
        let verify = || Picker::cpu().verify(&FLAT, &request, &[&[]]).unwrap().remove(0);
        assert_independent((0..32).flat_map(|_| verify().draws[0].token));
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..32).map(|_| scope.spawn(|| token(&request))).collect();
            assert_independent(threads.into_iter().map(|thread| thread.join().unwrap()));
        });
        assert_eq!(request, request.clone());
    }
    assert_independent((0..32).map(|_| token(&Sampling::new())));
}

#[test]
fn one_seed_repeats_a_run_that_had_none() {
    let mut request = Sampling::new().max_tokens(6);
    let seed = request.current_seed();
    let mut run = text(&mut request, 2);
    // Neither a row with no token, nor a draft, nor a draw after the end costs it its seed.
    Picker::cpu().step(&[f32::NEG_INFINITY], &mut request).unwrap();
    let draft = text(&mut request.clone().seed(seed), 1);
    let rows = Logits::new(&FLAT, Shape::new(3, FLAT.len()).with_stride(0));
    for draw in &Picker::cpu().verify(rows, &request, &[&[draft[0], 1 << 20]]).unwrap()[0].draws {
        run.extend(draw.token);
        request.advance(draw);
    }
    run.extend(text(&mut request, 3));
    (0..2).for_each(|_| drop(Picker::cpu().sample(&FLAT, &request)));
    assert!(seed < 1 << 53 && [request.current_seed(), request.progress().seed] == [seed; 2]);
    assert_eq!(text(&mut Sampling::new().seed(seed), 6), run);

    let unmoved = Sampling::new();
    for _ in 0..3 {
        let drawn = token(&unmoved);
        assert_eq!(token(&Sampling::new().seed(unmoved.current_seed())), drawn);
    }
}

#[test]
fn passing_the_text_so_far_is_the_same_as_advancing() {
    let prompt = [5, 9, 2];
    let free = Sampling::new().seed(7).prompt_length(3).frequency_penalty(0.5);
    let whole = text(&mut free.clone().history(&prompt), 8);
    assert_independent(whole.iter().copied());
    let stops = free.clone().stop_tokens(&[whole[1], whole[5]]).min_tokens(2);
    for (settings, length) in [(free.clone(), 8), (free.max_tokens(4), 4), (stops, 6)] {
        let (mut advancing, mut so_far) = (settings.clone().history(&prompt), prompt.to_vec());
        for _ in 0..8 {
            let stateless =
                Picker::cpu().sample(&FLAT, &settings.clone().history(&so_far)).unwrap();
            assert_eq!(Picker::cpu().step(&FLAT, &mut advancing).unwrap(), stateless);
            so_far.extend(
                stateless[0].token.filter(|_| !stateless[0].status.contains(Status::SKIPPED)),
            );
        }
        assert_eq!((so_far.len(), advancing.progress().history), (3 + length, so_far));
    }
}

#[test]
fn a_resumed_request_goes_on_as_the_first_would() {
    let settings = Sampling::new().seed(3).repetition_penalty(2.0).penalty_window(2).max_tokens(5);
    let mut request = settings.clone().history(&[1, 2, 3]).position(70);
    text(&mut request, 2);
    let mut progress = request.progress();
    progress.dropped = progress.history.drain(..3).len();
    assert_eq!(text(&mut settings.clone().resume(&progress), 9), text(&mut request, 9));

    let too_wide = settings.penalty_window(3).resume(&progress).validate().unwrap_err();
    assert!(too_wide.to_string().starts_with("history is 3, past the limit of 2"), "{too_wide}");

    let mut stopped = Sampling::new().stop_tokens(&[0]);
    Picker::cpu().step(&[1.0_f32], &mut stopped).unwrap();
    let resumed = Sampling::new().resume(&stopped.progress());
    assert_eq!(
        Picker::cpu().sample(&FLAT, &resumed).unwrap()[0].status,
        Status::STOPPED | Status::SKIPPED
    );
}

#[test]
fn going_back_to_a_checkpoint_reuses_no_noise() {
    let mut request = Sampling::new().history(&[1, 2]);
    let checkpoint = request.progress();
    let mut tokens = Vec::new();
    for _ in 0..6 {
        tokens.extend(text(&mut request, 4));
        request = request.resume(&checkpoint);
    }
    assert_independent(tokens.into_iter());

    // Its position was never set, so it still follows the history.
    let resumed = Sampling::new().seed(7).resume(&checkpoint);
    assert_eq!(resumed.history(&[1, 2, 3]).progress().position, 3);
}

#[test]
fn only_a_stop_token_that_was_drawn_as_one_or_given_as_text_stops_a_request() {
    let mut request = Sampling::new().prompt_length(0);
    Picker::cpu().step(&[1.0_f32], &mut request).unwrap();
    assert_eq!(request.stop_tokens(&[0]).progress().ended, None);
    let padded = Sampling::new().history(&[1, NONE]).prompt_length(1).stop_tokens(&[NONE]);
    assert_eq!(padded.progress().ended, None);
}

#[test]
fn a_minimum_above_the_maximum_is_refused() {
    let refusal = Sampling::new().min_tokens(3).max_tokens(2).validate().unwrap_err();
    assert_eq!(refusal.to_string(), "min_tokens is 3, but must be at most max_tokens, which is 2");
}

#[test]
fn sglang_measures_top_p_against_the_whole_row_and_keeps_the_crossing_token() {
    let logits = [0.4_f32, 0.3, 0.2, 0.1].map(f32::ln);
    let kept = |order| {
        let request = Sampling::new().order(order).top_k(3).top_p(0.75);
        Picker::cpu().sample(&logits, &request).unwrap()[0].kept.unwrap()
    };
    let orders = [Order::SGLANG, Order::TRANSFORMERS, Order::VLLM, Order::LLAMA_CPP, Order::FISH];
    assert_eq!(orders.map(kept), [3, 2, 2, 2, 2]);
}

#[test]
fn without_a_seed_a_fork_and_a_roll_back_take_new_noise() {
    let mut request = Sampling::new();
    assert_independent((0..32).flat_map(|_| {
        let tokens = [text(&mut request.fork(0), 1), text(&mut request, 2)].concat();
        request.truncate(0).unwrap();
        tokens
    }));
}

#[test]
fn a_roll_back_past_what_a_slot_kept_is_refused_only_where_the_penalties_need_it() {
    let mut progress = Sampling::new().history(&[3, 4]).progress();
    (progress.dropped, progress.generated, progress.position) = (5, 7, 7);
    let mut request = Sampling::new().resume(&progress);
    request.truncate(4).unwrap();
    let after = request.progress();
    assert_eq!((after.position, after.dropped, after.history.len()), (4, 4, 0));
    request.validate().unwrap();
    let refusal = request.presence_penalty(1.0).validate().unwrap_err().to_string();
    assert!(refusal.starts_with("history is 4, past the limit of 0"), "{refusal}");
}

#[test]
fn new_settings_keep_the_progress_and_a_random_seed() {
    let mut request = Sampling::new().history(&[1]).stop_tokens(&[5]);
    request.append(&[4, 5]).unwrap();
    let before = request.progress();
    assert!(request.write_settings(&Sampling::new().top_p(2.0)).is_err());
    request.write_settings(&Sampling::new().history(&[9; 9]).max_tokens(3)).unwrap();
    assert_eq!(request.progress(), before);
    request.append(&[6]).unwrap();
    assert_eq!(request.progress().ended, Some(Status::MAX_TOKENS));
}
