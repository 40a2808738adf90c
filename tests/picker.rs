//! The slice level against the CPU: uploads, batches, read-backs and the async forms. It runs on
//! HIP when that is built in, and otherwise on wgpu.

mod common;

use std::sync::LazyLock;

use wavepick::{Backend, DeviceKind, Error, Logits, NONE, Picker, Sampling, Shape, TopK, f16};
use wavepick::{Draft, Draw, LogProbs, PageTable, Verified};

const BACKEND: Backend = if cfg!(feature = "hip") { Backend::Hip } else { Backend::Wgpu };

static GPU: LazyLock<Picker> =
    LazyLock::new(|| Picker::open(BACKEND).expect("the tests need a device"));

#[test]
fn auto_never_takes_a_software_driver() {
    assert_ne!(Picker::auto().device().kind, DeviceKind::Software);
}

#[test]
fn a_named_backend_never_falls_back() {
    assert_eq!(GPU.device().backend, BACKEND);
    let is_missing =
        matches!(Picker::open(Backend::Hip), Err(Error::Unavailable { backend: Backend::Hip, .. }));
    assert_eq!(is_missing, !cfg!(feature = "hip"));
}

#[test]
fn top_k_keeps_layout_ranges_and_values() {
    // Every count is odd, so rows, values and the upload all end in the middle of a word.
    let values: Vec<_> = (0..64_u16).map(|at| f16::from_f32(f32::from(at * 37 % 23))).collect();
    let logits = Logits::new(&values, Shape::new(3, 17).with_stride(21).with_offset(3))
        .starts(&[0, 5, -1])
        .sequence_lengths(&[7], 3, 2);
    let options = TopK::new(3).values(true).log_sum_exp(2.0);
    let (found, expected) =
        (GPU.top_k(logits, &options).unwrap(), Picker::cpu().top_k(logits, &options).unwrap());
    assert_eq!(found.indices[..3], [0, 1, NONE]);
    assert_eq!((found.indices, found.values), (expected.indices, expected.values));
    assert_eq!(found.log_sum_exp.len(), 3);
    for (found, expected) in found.log_sum_exp.iter().zip(&expected.log_sum_exp) {
        assert!(found.max == expected.max && (found.log_sum - expected.log_sum).abs() < 1e-4);
    }
}

#[test]
fn empty_shapes_give_empty_results() {
    let shaped = |rows, columns| Logits::<f32>::new(&[], Shape::new(rows, columns).with_offset(9));
    for picker in [&*GPU, &Picker::cpu()] {
        assert_eq!(picker.argmax(shaped(0, 5)), Ok(vec![]));
        assert_eq!(picker.argmax(shaped(2, 0)), Ok(vec![None; 2]));
        assert_eq!(picker.sample(shaped(0, 5), &[]), Ok(vec![]));
        assert_eq!(picker.verify(shaped(0, 5), &[], &[]), Ok(vec![]));
        assert_eq!(picker.sample(shaped(1, 0), &[Sampling::new()]).unwrap()[0].token, None);
        assert!(picker.top_k(&[1.0_f32], &TopK::new(0)).unwrap().indices.is_empty());
    }
}

#[test]
fn a_batch_larger_than_a_buffer_is_split() {
    let (rows, stride) = (9, 9 << 20);
    let mut values = vec![0.0_f32; rows * stride];
    (0..rows).for_each(|row| values[row * stride + row] = 50.0);
    let logits = Logits::new(&values, Shape::new(rows, 16).with_stride(stride));
    let diagonal: Vec<_> = (0..rows as u32).map(Some).collect();
    assert_eq!(GPU.argmax(logits).unwrap(), diagonal);
    let draws = GPU.sample(logits, &vec![Sampling::new(); rows]).unwrap();
    assert!(draws.iter().map(|draw| draw.token).eq(diagonal));
}

#[test]
fn threads_share_a_picker_and_get_the_cpus_tokens() {
    let rows = common::real_rows("gpt2.npy");
    let warm = Sampling::new().temperature(1.2).seed(9);
    let kinds =
        [warm.clone(), warm.clone().top_k(40), warm.clone().top_p(0.9), warm.temperature(0.0)];
    std::thread::scope(|scope| {
        for (row, request) in rows.iter().zip(kinds) {
            scope.spawn(move || {
                for position in 0..5 {
                    let request = [request.clone().position(position)];
                    assert_eq!(
                        GPU.sample(row, &request).unwrap(),
                        Picker::cpu().sample(row, &request).unwrap()
                    );
                }
            });
        }
    });
}

#[test]
fn a_run_with_no_seed_is_repeated_on_the_cpu_by_the_one_that_it_used() {
    let row = &common::real_rows("gpt2.npy")[0];
    let settings = Sampling::new().history(&[262]).presence_penalty(1.0).penalty_window(64);
    let mut request = settings.stop_tokens(&[262, 287]).min_tokens(4).max_tokens(6);
    let run = |picker: &Picker, request: &mut Sampling| -> Vec<_> {
        (0..8).map(|_| picker.step(row, request).unwrap()).collect()
    };
    let mut again = request.clone().seed(request.current_seed());
    assert_eq!(run(&GPU, &mut request), run(&Picker::cpu(), &mut again), "{again:?}");
    assert!((5..=6).contains(&request.progress().generated), "{again:?}");
}

#[test]
fn async_forms_can_move_between_threads_and_match_the_blocking_ones() {
    fn finish<T>(future: impl Future<Output = wavepick::Result<T>> + Send) -> T {
        pollster::block_on(future).unwrap()
    }
    let (row, requests) = ([0.5, 3.0, -1.0, 2.0_f32], [Sampling::new().seed(3)]);
    let opened = finish(Picker::open_async(GPU.device().backend));
    assert_eq!(opened.device(), GPU.device());
    for picker in [&opened, &Picker::cpu()] {
        assert_eq!(finish(picker.argmax_async(&row)), [Some(1)]);
        assert_eq!(finish(picker.top_k_async(&row, &TopK::new(2))).indices, [1, 3]);
        assert_eq!(
            finish(picker.sample_async(&row, &requests)),
            picker.sample(&row, &requests).unwrap()
        );
        let (mut first, mut second) = (requests.clone(), requests[0].clone());
        assert_eq!(
            finish(picker.step_async(&row, &mut first)),
            picker.step(&row, &mut second).unwrap()
        );
        assert_eq!((first[0].progress().position, &first[0]), (1, &second));
    }
}

#[test]
fn masks_adjustments_and_drafts_reach_the_gpu_across_batches() {
    // The rows lie so far apart that a buffer takes three.
    let (rows, columns, stride) = (7, 70, 9 << 20);
    let mut values = vec![0.0_f32; rows * stride];
    for (row, token) in (0..rows).flat_map(|row| (0..columns).map(move |token| (row, token))) {
        values[row * stride + token] = ((row + 2) * token % 11) as f32;
    }
    let (masks, mask_map) = ([0, 0xF0F0, 0xFF, 9, 0, 1 << 31], [1, NONE, 0, 0, NONE, 1, 0]);
    let logits = Logits::new(&values, Shape::new(rows, columns).with_stride(stride))
        .masks(&masks, Shape::new(2, 2).with_stride(3).with_offset(1))
        .mask_map(&mask_map);
    let request = |seed| {
        let penalised = Sampling::new().seed(seed).history(&[5, 6, 5]).frequency_penalty(2.0);
        penalised.bias(&[(7, 1.5)]).log_probs(LogProbs::Adjusted, 3)
    };
    let exact = |draws: &[Draw]| -> Vec<_> {
        let best = |draw: &Draw| draw.best.iter().map(|best| best.logit).collect();
        let parts = |draw: &Draw| -> (_, _, Vec<_>) { (draw.token, draw.kept, best(draw)) };
        draws.iter().map(parts).collect()
    };
    let requests: Vec<_> = (0..rows as u64).map(request).collect();
    let [found, expected] = [&*GPU, &Picker::cpu()].map(|picker| picker.sample(logits, &requests));
    assert_eq!(exact(&found.unwrap()), exact(&expected.unwrap()));

    // The second mask allows only token 63.
    let drafts: [&[u32]; 3] = [&[63, 0], &[], &[0, 63]];
    let requests = [request(0), request(1), request(2).bias(&[(0, 99.0)])];
    let found = pollster::block_on(GPU.verify_async(logits, &requests, &drafts)).unwrap();
    let expected = Picker::cpu().verify(logits, &requests, &drafts).unwrap();
    assert!(found.iter().map(|sequence| sequence.accepted).eq([1, 0, 2]));
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(
            (found.accepted, exact(&found.draws)),
            (expected.accepted, exact(&expected.draws))
        );
    }
}

#[test]
fn trees_probabilities_and_maps_reach_the_gpu() {
    let values = [9.0, 0.0, 0.0, 0.0, 9.0, 0.0, 1.0, 1.0, 1.0_f32];
    let mapped =
        |rows| Logits::new(&values, Shape::new(3, 3)).row_map(rows).token_map(&[4, 2, 0], 5);
    let on_both = |rows, drafts: &[Draft]| {
        let requests =
            Vec::from_iter((0..).zip(drafts).map(|(seed, _)| Sampling::new().top_k(3).seed(seed)));
        let [found, expected] = [&*GPU, &Picker::cpu()]
            .map(|picker| picker.verify_drafts(mapped(rows), &requests, drafts).unwrap());
        assert_eq!(found, expected);
        Vec::from_iter(found.into_iter().map(|Verified { path, .. }| path))
    };
    let tree = Draft::new(&[2, 4, 2]).parents(&[NONE, NONE, 1]);
    assert_eq!(on_both(&[0, 0, 1, 2, 1, 2], &[tree, Draft::new(&[2])]), [vec![1, 2], vec![0]]);
    // The target gives it a third, so it always stays. The others are only matched.
    let unlikely = Draft::new(&[2]).probs(&[0.0, 0.0, 0.3, 0.7, 0.0]);
    let paths = on_both(&[2; 24], &[unlikely, Draft::new(&[2])].repeat(6));
    assert!(paths.iter().step_by(2).all(|path| path == &[0]) && paths.contains(&vec![]));
}

#[test]
fn a_bad_tree_probability_or_page_is_named() {
    let (logits, plain) = (Logits::new(&[1.0, 2.0_f32], Shape::new(2, 1)), Sampling::new());
    let draft = Draft::new(&[0]);
    for picker in [&*GPU, &Picker::cpu()] {
        for (draft, start) in [
            (draft.parents(&[0]), "parents is 0 for token 0 of draft 0"),
            (draft.parents(&[]), "parents is a list of 0"),
            (draft.probs(&[f32::NAN]), "draft_probs is NaN in row 0"),
            (draft.probs(&[0.5, 0.5]), "draft_probs is a list of 2"),
            (draft.probs(&[1.0]).parents(&[NONE]), "draft_probs is passed"),
        ] {
            let message = picker.verify_drafts(logits, &plain, &[draft]).unwrap_err().to_string();
            assert!(message.starts_with(start), "{message}");
        }

        let table = |entries| PageTable::new(entries, Shape::new(2, 1), 4, 3);
        let sound = logits.page_table(table(&[2, 1][..]));
        assert_eq!(picker.argmax(sound), Ok(vec![Some(8), Some(4)]));
        for (table, start) in [
            (table(&[2, 3]), "page_table is 3 in entry 0 of its row 1"),
            (table(&[2, 1]).table_map(&[0, NONE]), "table_map is -1 for row 1"),
            (PageTable::new(&[], Shape::new(2, 0), 4, 3), "page_table is 0 entries wide"),
        ] {
            let message = picker.argmax(logits.page_table(table)).unwrap_err().to_string();
            assert!(message.starts_with(start), "{message}");
        }
        for (refusal, start) in [
            (picker.top_k(sound, &TopK::new(1)).err(), "page_table is passed"),
            (picker.top_k(logits, &TopK::new(1).paged(true)).err(), "page_table is missing"),
            (picker.sample(sound, &[plain.clone(), plain.clone()]).err(), "page_table is set"),
        ] {
            assert!(refusal.is_some_and(|error| error.to_string().starts_with(start)), "{start}");
        }
    }
}

#[test]
fn errors_name_the_argument_and_the_limit() {
    let row = [1.0_f32, 2.0];
    for picker in [&*GPU, &Picker::cpu()] {
        let message = |logits: Logits<f32>, requests: &[Sampling]| {
            picker.sample(logits, requests).unwrap_err().to_string()
        };
        assert_eq!(
            message((&row).into(), &[]),
            "requests is a list of 0, but must be a list of 1, one for each row"
        );
        assert_eq!(
            message((&row).into(), &[Sampling::new().top_p(1.5)]),
            "top_p is 1.5, but must be from 0 to 1"
        );
        assert_eq!(
            message(Logits::new(&row, Shape::new(1, 3)), &[Sampling::new()]),
            "logits holds 2 values, but 3 are needed"
        );
        assert!(
            message(Logits::from(&row).lengths(&[1]), &[Sampling::new()])
                .starts_with("lengths is set")
        );
        let mut stopped = Sampling::new().stop_tokens(&[2]);
        stopped.advance(&picker.sample(&[0.0, 0.0, 99.0_f32], &[stopped.clone()]).unwrap()[0]);
        assert!(message((&row).into(), &[stopped]).contains("stopped at token 2"));
        let masked = Logits::from(&row).masks(&[1], Shape::new(1, 1));
        assert!(
            message(masked.mask_map(&[1]), &[Sampling::new()])
                .starts_with("mask_map is 1 for row 0")
        );
        assert!(picker.argmax(masked).unwrap_err().to_string().starts_with("masks is set"));
        for (drafts, start) in [
            (&[][..], "drafts is a list of 0"),
            (&[&[1_u32][..]], "rows is 1, but must be 2"),
            (&[&[1; 256]], "draft is 256, past the limit of 255"),
        ] {
            let message = picker.verify(&row, &[Sampling::new()], drafts).unwrap_err().to_string();
            assert!(message.starts_with(start), "{message}");
        }

        let everything = Logits::new(&row, Shape::new(1 << 28, 2).with_stride(0));
        assert!(matches!(
            picker.top_k(everything, &TopK::new(1 << 25)),
            Err(Error::OutOfMemory { .. })
        ));
    }
}

/// The table of limits in `docs/semantics.md`.
#[test]
fn one_past_each_limit_is_refused_by_name() {
    let (row, plain) = ([1.0_f32, 2.0], Sampling::new());
    for picker in [&*GPU, &Picker::cpu()] {
        let shaped = |rows, columns| Logits::new(&row, Shape::new(rows, columns).with_stride(0));
        let sample = |request: Sampling| picker.sample(&row, &request).err();
        let refusals = [
            ("rows", 1 << 28, picker.argmax(shaped((1 << 28) + 1, 2)).err()),
            ("columns", 1 << 28, picker.argmax(shaped(1, (1 << 28) + 1)).err()),
            ("columns", 1 << 20, picker.sample(shaped(1, (1 << 20) + 1), &plain).err()),
            ("k", 1 << 25, picker.top_k(&row, &TopK::new((1 << 25) + 1)).err()),
            ("history", 1 << 22, sample(plain.clone().history(&vec![0; (1 << 22) + 1]))),
            ("bias", 32_768, sample(plain.clone().bias(&vec![(0, 1.0); 32_769]))),
            ("stop_tokens", 32_768, sample(plain.clone().stop_tokens(&vec![0; 32_769]))),
            ("log_probs", 256, sample(plain.clone().log_probs(LogProbs::Raw, 257))),
            ("draft", 255, picker.verify(shaped(257, 2), &plain, &[&[0; 256]]).err()),
        ];
        for (name, most, refusal) in refusals {
            let Some(Error::TooLarge { argument, value, limit, .. }) = refusal else {
                panic!("{name}: {refusal:?}");
            };
            assert_eq!((argument, value, limit), (name, most + 1, most));
        }
    }
}
