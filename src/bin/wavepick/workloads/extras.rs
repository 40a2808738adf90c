//! llama.cpp's default settings, with one more sampler on in each.

use wavepick::{Preset, SamplerOptions, Sampling, SlotCapacity};

use super::selection::Sampler;
use crate::conformance::real_logits::example_row;

/// Room for any of their lists.
const LIST_TOKENS: usize = 4096;

/// Tokens as frequent as a real row makes them, of which a quarter repeat an earlier phrase.
fn text(length: usize) -> Vec<u32> {
    let (mut rng, row, mut text) = (fastrand::Rng::with_seed(3), example_row(), Vec::new());
    let mut ranked = Vec::from_iter(0..row.len() as u32);
    ranked.sort_by(|&a, &b| row[b as usize].total_cmp(&row[a as usize]));
    while text.len() < length {
        let first = rng.usize(..=text.len());
        text.extend_from_within(first..text.len().min(first + 8));
        // Zipf's law.
        text.extend((0..24).map(|_| ranked[(ranked.len() as f64).powf(rng.f64()) as usize - 1]));
    }
    // It ends within a repeat.
    [&text[..length - 6], &text[100..106]].concat()
}

pub(super) fn all() -> Vec<(&'static str, Sampler)> {
    let on = || Sampling::from(Preset::LLAMA_CPP);
    let sampler = |request: Sampling| {
        let options = SamplerOptions::new().with_stages_for(&request);
        Sampler::new(vec![request], options)
    };
    let text = text(8192);
    let capacity = SlotCapacity::new().history(text.len()).sequences(LIST_TOKENS);
    let rule = |request: Sampling| Sampler { capacity, ..sampler(request.history(&text)) };
    let phrases = Vec::from_iter(text.chunks(3).take(64));
    // About as many as llama.cpp's four strings give in a vocabulary of this size.
    let breakers = Vec::from_iter((0..LIST_TOKENS as u32).map(|place| 37 * place + 11));
    vec![
        ("extra-none", Sampler::new(vec![on()], SamplerOptions::new().extra_samplers(true))),
        ("extra-soft-cap", sampler(on().soft_cap(30.0).logit_scale(0.9))),
        ("extra-guidance", Sampler { is_guided: true, ..sampler(on().guidance_scale(1.5)) }),
        ("extra-dry", rule(on().dry_multiplier(0.8).dry_window(8192).dry_breakers(&breakers))),
        ("extra-no-repeat-ngram", rule(on().no_repeat_ngram(3))),
        ("extra-banned-sequences", rule(on().banned_sequences(&phrases))),
        ("extra-stop-sequences", rule(on().stop_sequences(&phrases[..4]))),
        ("extra-top-n-sigma", sampler(on().top_n_sigma(1.5))),
        ("extra-typical-p", sampler(on().typical_p(0.9))),
        ("extra-xtc", sampler(on().xtc_probability(1.0))),
        ("extra-epsilon", sampler(on().epsilon_cutoff(3e-4))),
        ("extra-eta", sampler(on().eta_cutoff(3e-4))),
        ("extra-min-keep", sampler(on().min_keep(20))),
        ("extra-dynatemp", sampler(on().dynatemp_range(0.5))),
        ("extra-mirostat-1", sampler(on().mirostat(1))),
        ("extra-mirostat-2", sampler(on().mirostat(2))),
        ("extra-adaptive-p", sampler(on().adaptive_target(0.3))),
    ]
}
