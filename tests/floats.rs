//! The head, the Markov draft and attention at the slice level: the CPU against published products,
//! and a GPU against the CPU. It runs on HIP when that is built in, and otherwise on wgpu.

use std::sync::LazyLock;

use fastrand::Rng;
use wavepick::BlockFormat::{self, *};
use wavepick::Products::*;
use wavepick::{
    AttentionInputs, AttentionShape, Backend, Error, HeadOptions, Logits, Picker, Sampling, Shape,
    WeightShape, bf16, f16,
};

const BACKEND: Backend = if cfg!(feature = "hip") { Backend::Hip } else { Backend::Wgpu };

static PICKERS: LazyLock<[Picker; 2]> =
    LazyLock::new(|| [Picker::cpu(), Picker::open(BACKEND).expect("the tests need a device")]);

const FORMATS: [(BlockFormat, &str); 7] = [
    (Q4K, "q4_k"),
    (Q5K, "q5_k"),
    (Q6K, "q6_k"),
    (Q8_0, "q8_0"),
    (Q4_0, "q4_0"),
    (F16, "f16"),
    (Bf16, "bf16"),
];

fn real<T: npyz::Deserialize>(name: &str) -> Vec<T> {
    let path = format!("{}/data/quant/{name}.npy", env!("CARGO_MANIFEST_DIR"));
    npyz::NpyFile::new(&std::fs::read(path).unwrap()[..]).unwrap().into_vec().unwrap()
}

fn uniform(count: usize, seed: u64) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| 2.0 * rng.f32() - 1.0).collect()
}

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(found: &[f32], expected: &[T], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        let (found, expected) = (f64::from(found), expected.into());
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }
}

#[test]
fn the_head_gives_the_published_products_in_any_batch() {
    let hidden = real::<f32>("hidden");
    for (format, name) in FORMATS {
        for picker in &*PICKERS {
            let weights = real(&format!("{name}_weights"));
            let head = picker.load_head(WeightShape::new(format, 67, 768), &weights).unwrap();
            let logits = head.logits(&hidden).unwrap();
            assert_close(&logits, &real::<f64>(&format!("{name}_logits")), 1e-4);
            let last = pollster::block_on(head.logits_async(&hidden[2 * 768..])).unwrap();
            assert_eq!(last, logits[2 * 67..]);
            assert!(head.logits(&[]).unwrap().is_empty());
        }
    }
}

#[test]
fn narrow_hidden_states_give_the_logits_of_their_values() {
    let (hidden, weights) = (real::<f32>("hidden"), real::<u8>("q4_0_weights"));
    let halves = Vec::from_iter(hidden.iter().map(|&value| f16::from_f32(value)));
    let brains = Vec::from_iter(hidden.iter().map(|&value| bf16::from_f32(value)));
    for picker in &*PICKERS {
        let head = picker.load_head(WeightShape::new(Q4_0, 67, 768), &weights).unwrap();
        let widened = Vec::from_iter(halves.iter().map(|value| value.to_f32()));
        assert_eq!(head.logits_from(&halves).unwrap(), head.logits(&widened).unwrap());
        let widened = Vec::from_iter(brains.iter().map(|value| value.to_f32()));
        assert_eq!(head.logits_from(&brains).unwrap(), head.logits(&widened).unwrap());
    }
}

#[test]
fn a_head_says_which_products_it_got() {
    let (hidden, weights) = (real::<f32>("hidden"), real::<u8>("q8_0_weights"));
    let (shape, options) = (WeightShape::new(Q8_0, 67, 768), HeadOptions::new().products(Matrices));
    let [cpu, gpu] =
        PICKERS.each_ref().map(|on| on.load_head_with(shape, &weights, &options).unwrap());
    assert_eq!(cpu.products(), Vectors);
    // The test runtime's first card is RDNA 3.
    assert!(BACKEND != Backend::Hip || gpu.products() == Matrices);
    assert_eq!(PICKERS[1].load_head(shape, &weights).unwrap().products(), Vectors);
    let logits = gpu.logits(&hidden.repeat(23)).unwrap();
    let few = gpu.logits(&hidden).unwrap();
    assert_close(&few, &real::<f64>("q8_0_logits"), 1e-4);
    assert!(logits == few.repeat(23));
}

#[test]
fn a_draft_of_the_targets_own_logits_is_all_accepted_with_its_noise() {
    let (shape, zeros) = (WeightShape::new(Q8_0, 300, 32), [0; 300 * 34]);
    let values = uniform(6 * 300, 2);
    let request = Sampling::new().temperature(0.7).seed(11).stream(3).position(40);
    let mut plain = request.clone();
    let drawn = Vec::from_iter(values.chunks(300).map(|row| {
        let draw = PICKERS[0].sample(row, &plain).unwrap().remove(0);
        plain.advance(&draw);
        draw.token.unwrap()
    }));
    for picker in &*PICKERS {
        let markov = picker.load_markov(shape, &zeros, &zeros).unwrap();
        let logits = Logits::new(&values, Shape::new(6, 300));
        assert_eq!(markov.draft_with_noise_of(logits, 0, &request).unwrap(), drawn);
        let greedy = markov.draft_with_noise_of(logits, 0, &request.clone().temperature(0.0));
        assert_eq!(greedy.unwrap(), markov.draft(logits, 0).unwrap());
    }
}

#[test]
fn weights_of_another_size_are_refused_with_the_format_that_has_it() {
    let weights: Vec<u8> = real("q6_k_weights");
    for picker in &*PICKERS {
        let load =
            |format, bytes: &[u8]| picker.load_head(WeightShape::new(format, 67, 768), bytes);
        for (format, needed) in [(Q4K, 28_944), (Q5K, 35_376), (Q8_0, 54_672)] {
            assert_eq!(
                load(format, &weights).unwrap_err().to_string(),
                format!(
                    "weights is 42210 bytes, its size in Q6_K, but must be {needed} for 67 × 768 in {format}"
                )
            );
        }
        let padded = [&weights[..], &[0; 31]].concat();
        assert!(load(Q6K, &padded[..42_240]).is_ok());
        assert!(
            load(Q6K, &padded).unwrap_err().to_string().starts_with("weights is 42241 bytes, but")
        );
        let draft = picker.load_markov(WeightShape::new(Q8_0, 1, 32), &[0; 34], &[0; 128]);
        assert!(draft.unwrap_err().to_string().starts_with("weights is 128 bytes"));
    }
}

#[test]
fn a_head_may_be_larger_than_a_default_binding() {
    let few: Vec<u8> = real("q8_0_weights");
    let (copies, hidden) = ((128 << 20) / few.len() + 1, &real::<f32>("hidden")[..768]);
    let shape = WeightShape::new(Q8_0, 67 * copies, 768);
    let logits = PICKERS[1].load_head(shape, &few.repeat(copies)).unwrap().logits(hidden).unwrap();
    assert_close(&logits[..67], &real::<f64>("q8_0_logits")[..67], 1e-4);
    assert!(logits == logits[..67].repeat(copies));
}

#[test]
fn a_draft_keeps_the_layout_of_its_logits() {
    let w1: Vec<u8> = real("q8_0_weights");
    let w2: Vec<u8> = w1.rchunks(816).flatten().copied().collect();
    let values: Vec<_> = uniform(400, 1).into_iter().map(bf16::from_f32).collect();
    let logits = Logits::new(&values, Shape::new(5, 65).with_stride(71).with_offset(3));
    let drafts = PICKERS.each_ref().map(|picker| {
        let markov = picker.load_markov(WeightShape::new(Q8_0, 67, 768), &w1, &w2).unwrap();
        let draft = markov.draft(logits, 66).unwrap();
        assert_eq!(pollster::block_on(markov.draft_async(logits, 66)).unwrap(), draft);
        assert_eq!(markov.draft(Logits::new(&values, Shape::new(0, 67)), 0).unwrap(), [0; 0]);
        let refused = [markov.draft(logits, 67), markov.draft(logits.lengths(&[1; 5]), 0)];
        assert!(matches!(refused[0], Err(Error::Invalid { argument: "first_token", .. })));
        assert!(matches!(refused[1], Err(Error::Invalid { argument: "lengths", .. })));
        draft
    });
    assert!(drafts[0].len() == 5 && drafts[0] == drafts[1], "{drafts:?}");
}

#[test]
fn attention_reads_a_wrapped_ring() {
    let (queries, kv, sinks) = (uniform(3 * 5 * 36, 1), uniform(50 * 36, 2), uniform(5, 3));
    let inputs = |tokens| {
        AttentionInputs::new(AttentionShape::new(tokens, 5, 36, 50), &queries, &kv, &sinks)
    };
    let [cpu, gpu] = &*PICKERS;
    for inputs in [inputs(3), inputs(3).ring(45, 21), inputs(0)] {
        let found = gpu.attention(&inputs).unwrap();
        assert_close(&found, &cpu.attention(&inputs).unwrap(), 1e-6);
        assert_eq!(pollster::block_on(gpu.attention_async(&inputs)).unwrap(), found);
    }
    let refused = gpu.attention(&inputs(3).ring(50, 1));
    assert!(matches!(refused, Err(Error::Invalid { argument: "start", .. })));
}

#[test]
fn absurd_sizes_are_errors_and_no_panic() {
    let sizes = [0, 256, 1 << 24, 1 << 32, usize::MAX - 255];
    for (picker, a, b) in
        PICKERS.iter().flat_map(|p| sizes.map(|a| sizes.map(|b| (p, a, b)))).flatten()
    {
        let shape = WeightShape::new(Q8_0, a, b);
        assert!(picker.load_head(shape, &[0; 64]).is_err(), "{shape:?}");
        assert!(picker.load_markov(shape, &[0; 64], &[0; 64]).is_err(), "{shape:?}");
        for shape in [AttentionShape::new(a, b, 4, 256), AttentionShape::new(1, 1, a, b)] {
            let inputs = AttentionInputs::new(shape, &[0.0; 4], &[0.0; 4], &[0.0]);
            assert!(picker.attention(&inputs).is_err(), "{shape:?}");
        }
    }
}
