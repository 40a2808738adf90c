//! Safetensors. Only the tensor that is asked for is read, so the file may be a model.

use anyhow::{Context, Result, bail, ensure};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::source::Source;
use super::tensor::{Float, Tensor};
use super::{Matrix, Reading};

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;

/// The format has no magic, but its JSON follows an eight-byte length, which is never all text. One
/// bare dump in 256 would pass for that, so there the length must be a possible one.
pub fn recognises(first: &[u8], may_be_bare: bool) -> bool {
    let Some((length, [b'{', ..])) = first.split_first_chunk() else { return false };
    match may_be_bare {
        true => (2..=LONGEST_HEADER).contains(&u64::from_le_bytes(*length)),
        false => !length.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()),
    }
}

pub(super) fn read(source: &mut Source, reading: &Reading) -> Result<Matrix> {
    let text = u64::from_le_bytes(source.read_part("header", 8)?[..].try_into()?);
    source.expect("header", text)?;
    ensure!(
        text <= LONGEST_HEADER,
        "its header is {text} bytes, past the limit of {LONGEST_HEADER}"
    );
    let header = source.read_part("header", text)?;
    let metadata: Metadata = serde_json::from_slice(&header).context("its header is damaged")?;
    source.expect("data", metadata.data_len() as u64)?;

    let mut names = metadata.offset_keys();
    names.sort_unstable();
    let name = match (reading.flags.tensor.as_deref(), &names[..]) {
        (_, []) => bail!("it holds no tensor"),
        (Some(name), _) => name,
        (None, [only]) => only,
        (None, _) => {
            let flag = reading.flags.tensor_flag();
            bail!("it holds several tensors; choose one with {flag}: {}", listed(&names))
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
    let dimensions = info.shape.iter().map(|&size| size as u64).collect();
    let (start, end) = info.data_offsets;
    source.skip("data", start as u64)?;
    let matrix = Tensor { float, dimensions, big_endian: false, fortran_order: false }
        .read(source, reading)?;
    source.skip("data", (metadata.data_len() - end) as u64)?;
    ensure!(source.excess()?.is_empty(), "it has more data than the tensors in its header take");
    Ok(matrix)
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 20;
    let more = if names.len() > SHOWN { ", …" } else { "" };
    names[..names.len().min(SHOWN)].join(", ") + more
}
