//! llama.cpp's default settings, with one more sampler on in each.

use wavepick::{Preset, SamplerOptions, Sampling};

use crate::conformance::real_logits::example_row;

/// Room for any of their lists.
pub(super) const LIST_TOKENS: usize = 4096;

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

pub(super) fn all() -> Vec<(&'static str, Sampling, SamplerOptions)> {
    let (on, options) = (|| Sampling::from(Preset::LLAMA_CPP), SamplerOptions::new);
    let (filters, rules) = (|| options().extra_samplers(true), || options().history_rules(true));
    let text = text(8192);
    let phrases = Vec::from_iter(text.chunks(3).take(64));
    // About as many as llama.cpp's four strings give in a vocabulary of this size.
    let breakers = Vec::from_iter((0..LIST_TOKENS as u32).map(|place| 37 * place + 11));
    let dry = on().history(&text).dry_multiplier(0.8).dry_window(8192).dry_breakers(&breakers);
    vec![
        ("extra-none", on(), filters()),
        ("extra-soft-cap", on().soft_cap(30.0).logit_scale(0.9), options().transforms(true)),
        ("extra-guidance", on().guidance_scale(1.5), options().guidance(true)),
        ("extra-dry", dry, rules()),
        ("extra-no-repeat-ngram", on().history(&text).no_repeat_ngram(3), rules()),
        ("extra-banned-sequences", on().history(&text).banned_sequences(&phrases), rules()),
        ("extra-stop-sequences", on().history(&text).stop_sequences(&phrases[..4]), rules()),
        ("extra-top-n-sigma", on().top_n_sigma(1.5), filters()),
        ("extra-typical-p", on().typical_p(0.9), filters()),
        ("extra-xtc", on().xtc_probability(1.0), filters()),
        ("extra-epsilon", on().epsilon_cutoff(3e-4), filters()),
        ("extra-eta", on().eta_cutoff(3e-4), filters()),
        ("extra-min-keep", on().min_keep(20), filters()),
        ("extra-dynatemp", on().dynatemp_range(0.5), filters()),
        ("extra-mirostat-1", on().mirostat(1), filters()),
        ("extra-mirostat-2", on().mirostat(2), filters()),
        ("extra-adaptive-p", on().adaptive_target(0.3), filters()),
    ]
}
