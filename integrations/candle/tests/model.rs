//! SmolLM2 from the hub, sampled on every device of this machine.

use std::iter::from_fn;
use std::sync::LazyLock;

use serde_json::Value;
use wavepick::{Picker, Sampling};
use wavepick_with_candle::{DEFAULT_MODEL, Decoder, EXAMPLE_SCHEMA, Model, Schema};

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::load(DEFAULT_MODEL).unwrap());

/// The tokens that all devices give.
fn on_every_device(decode: impl Fn(&Picker) -> Vec<u32>) -> Vec<u32> {
    let devices = wavepick::devices();
    let texts: Vec<_> = devices.iter().map(|device| decode(&Picker::on(device).unwrap())).collect();
    assert!(texts.len() > 1, "the tests need a Vulkan device");
    assert!(texts.iter().all(|text| *text == texts[0]), "{devices:?} gave {texts:?}");
    texts[0].clone()
}

fn text(prompt: &[u32], request: Sampling, most: usize) -> Vec<u32> {
    on_every_device(|picker| {
        let mut decoder = Decoder::new(&MODEL, picker, prompt, request.clone()).unwrap();
        from_fn(|| decoder.step(None).unwrap()).take(most).collect()
    })
}

#[test]
fn greedy_decoding_gives_the_tokens_of_transformers() {
    assert_eq!(
        text(&[504, 1296, 3003, 4683, 359], Sampling::new().temperature(0.0), 12),
        [260, 3003, 4683, 28, 527, 359, 260, 1296, 3003, 4683, 42, 2382]
    );
}

#[test]
fn a_seed_decides_the_text() {
    let prompt = MODEL.chat_prompt("Tell me a story.").unwrap();
    let request = Sampling::new().top_p(0.95).repetition_penalty(1.1);
    let [first, second] = [1, 2].map(|seed| text(&prompt, request.clone().seed(seed), 24));
    assert!(first.len() == 24 && first != second);
}

#[test]
fn masked_text_fits_its_schema_whatever_is_asked() {
    for (seed, message) in [(1, "Invent a person. Answer in JSON."), (2, "Write a long poem.")] {
        let tokens = on_every_device(|picker| {
            let (prompt, request) =
                (MODEL.chat_prompt(message).unwrap(), Sampling::new().seed(seed));
            let mut decoder = Decoder::new(&MODEL, picker, &prompt, request).unwrap();
            let mut schema = Schema::new(&MODEL, EXAMPLE_SCHEMA.parse().unwrap()).unwrap();
            from_fn(|| schema.step(&mut decoder).unwrap()).take(200).collect()
        });
        let person: Value = MODEL.tokenizer.decode(&tokens, false).unwrap().parse().unwrap();
        assert_eq!(person.as_object().unwrap().len(), 3, "{person}");
        assert!(person["name"].as_str().unwrap().chars().count() <= 24, "{person}");
        assert!((1..=120).contains(&person["age"].as_u64().unwrap()), "{person}");
        assert!(matches!(person["pet"].as_str(), Some("cat" | "dog" | "fish")), "{person}");
    }
}
