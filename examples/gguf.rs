//! From a hidden state to a token, with the output head and the vocabulary of a GGUF file.
//!
//!     cargo run --release --example gguf -- MODEL.gguf [HIDDEN]
//!
//! HIDDEN holds one hidden state from after the model's final norm, as raw little-endian f32s.
//! `scripts/test-gguf` gets one from llama.cpp. Without it, one token's row of the head stands in,
//! and the best tokens are those whose rows are most like it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gguf_rs_lib::format::MetadataValue;
use gguf_rs_lib::reader::open_gguf_file;
use gguf_rs_lib::tensor::{TensorData, TensorType};
use wavepick::{BlockFormat, Picker, TopK, WeightShape};

struct Model {
    tensor: &'static str,
    shape: WeightShape,
    weights: TensorData,
    /// As the tokenizer spells them, often with `Ġ` or `▁` for a space.
    tokens: Vec<String>,
}

fn main() -> Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    ensure!(matches!(paths.len(), 1 | 2), "usage: gguf MODEL.gguf [HIDDEN]");
    let cannot_use = |path: &Path| format!("cannot use {}", path.display());
    let model = read_model(&paths[0]).with_context(|| cannot_use(&paths[0]))?;
    let WeightShape { format, rows, width, .. } = model.shape;

    let picker = Picker::auto();
    let head = picker.load_head(model.shape, model.weights.as_slice())?;
    println!("{}: {rows} × {width} in {format}, on {}", model.tensor, picker.device().name);

    let hidden = match paths.get(1) {
        Some(path) => read_hidden(path, width).with_context(|| cannot_use(path))?,
        None => {
            let is_paris = |text: &String| text.trim_start_matches(['Ġ', '▁']) == "Paris";
            let token = model.tokens.iter().position(is_paris).unwrap_or(rows / 2);
            println!("No hidden state was given, so the row of {} stands in.", model.tokens[token]);
            decode_row(&model, token)?
        }
    };

    let logits = head.logits(&hidden)?;
    let best = picker.top_k(&logits, &TopK::new(rows.min(5)))?;
    println!("{:>7} {:>9}  text", "token", "logit");
    for token in best.indices.into_iter().map(|token| token as usize) {
        println!("{token:>7} {:>9.3}  {}", logits[token], model.tokens[token]);
    }
    Ok(())
}

fn read_model(path: &Path) -> Result<Model> {
    let mut file = open_gguf_file(path).context("it does not open as a whole GGUF file")?;
    // Either would give wrong tokens and no error: a head in another part looks like a tied one.
    let parts = file.metadata().get_u64("split.count").unwrap_or(1);
    ensure!(parts <= 1, "it is one of {parts} parts, which `llama-gguf-split --merge` joins");
    ensure!(file.get_tensor_info("output.bias").is_none(), "this example adds no output.bias");

    // A model with tied embeddings stores its head only as those.
    let (tensor, info) = ["output.weight", "token_embd.weight"]
        .into_iter()
        .find_map(|name| Some((name, file.get_tensor_info(name)?)))
        .context("it has neither output.weight nor token_embd.weight")?;
    let format = match info.tensor_type() {
        TensorType::Q4_K => BlockFormat::Q4K,
        TensorType::Q5_K => BlockFormat::Q5K,
        TensorType::Q6_K => BlockFormat::Q6K,
        TensorType::Q8_0 => BlockFormat::Q8_0,
        TensorType::Q4_0 => BlockFormat::Q4_0,
        TensorType::F16 => BlockFormat::F16,
        TensorType::BF16 => BlockFormat::Bf16,
        other => bail!("{tensor} is {other}, and not Q4_K, Q5_K, Q6_K, Q8_0, Q4_0, F16 or BF16"),
    };
    // GGUF lists the innermost dimension first.
    let &[width, rows] = info.shape().dims() else { bail!("{tensor} is not a matrix") };
    let shape = WeightShape::new(format, rows.try_into()?, width.try_into()?);

    let Some(MetadataValue::Array(texts)) = file.metadata().get("tokenizer.ggml.tokens") else {
        bail!("it has no vocabulary");
    };
    let tokens: Vec<_> = texts.iter().filter_map(|text| text.as_str().map(String::from)).collect();
    ensure!(tokens.len() == shape.rows, "it has {} tokens for {rows} rows", tokens.len());

    let weights = file.load_tensor_data(tensor)?.context("its head has no data")?;
    Ok(Model { tensor, shape, weights, tokens })
}

fn read_hidden(path: &Path, width: usize) -> Result<Vec<f32>> {
    let bytes = std::fs::read(path)?;
    ensure!(bytes.len() == 4 * width, "it has {} bytes, and not {width} f32s", bytes.len());
    let hidden: Vec<_> = bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
    ensure!(hidden.iter().all(|value| value.is_finite()), "it has values that are not finite");
    Ok(hidden)
}

/// A head of that row alone gives back one weight for each unit vector, in any format.
fn decode_row(model: &Model, token: usize) -> wavepick::Result<Vec<f32>> {
    let shape = WeightShape::new(model.shape.format, 1, model.shape.width);
    let bytes = &model.weights.as_slice()[token * shape.row_bytes()..][..shape.row_bytes()];
    let row = Picker::cpu().load_head(shape, bytes)?;
    (0..shape.width)
        .map(|place| {
            let mut unit = vec![0.0; shape.width];
            unit[place] = 1.0;
            Ok(row.logits(&unit)?[0])
        })
        .collect()
}
