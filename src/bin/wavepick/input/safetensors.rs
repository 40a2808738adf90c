//! A safetensors header. Only the tensor that is asked for is read, so the file may be a model.

use anyhow::{Context, Result, bail, ensure};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::{Float, Source, Tensor, check_part, read_part};

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;

/// The format has no magic, but its JSON follows an eight-byte length, which is never all text.
pub fn recognises(first: &[u8]) -> bool {
    first.get(8) == Some(&b'{')
        && !first[..8].iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

pub fn locate(
    source: &mut dyn Source,
    first: &[u8],
    length: u64,
    name: Option<&str>,
) -> Result<Tensor> {
    let text = u64::from_le_bytes(first[..8].try_into()?);
    check_part(length, "header", 8, text)?;
    ensure!(
        text <= LONGEST_HEADER,
        "its header is {text} bytes, past the limit of {LONGEST_HEADER}"
    );
    let header = read_part(source, length, "header", 8, text)?;
    let metadata: Metadata = serde_json::from_slice(&header).context("its header is damaged")?;
    check_part(length, "data", 8 + text, metadata.data_len() as u64)?;

    let mut names = metadata.offset_keys();
    names.sort_unstable();
    let name = match (name, &names[..]) {
        (_, []) => bail!("it holds no tensor"),
        (Some(name), _) => name,
        (None, [only]) => only,
        (None, _) => {
            bail!("it holds several tensors; choose one with --tensor: {}", listed(&names))
        }
    };
    let Some(info) = metadata.info(name) else {
        bail!("it has no tensor named {name}, only: {}", listed(&names));
    };
    let float = match info.dtype {
        Dtype::F16 => Float::F16,
        Dtype::BF16 => Float::Bf16,
        Dtype::F32 => Float::F32,
        Dtype::F64 => Float::F64,
        other => bail!("the type of {name} is {other}, but logits must be F16, BF16, F32 or F64"),
    };
    Ok(Tensor {
        float,
        dimensions: info.shape.iter().map(|&size| size as u64).collect(),
        start: 8 + text + info.data_offsets.0 as u64,
        big_endian: false,
        fortran_order: false,
    })
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 20;
    let more = if names.len() > SHOWN { ", …" } else { "" };
    names[..names.len().min(SHOWN)].join(", ") + more
}
