//! NumPy's `.npy`.

use anyhow::{Result, anyhow, bail, ensure};
use npyz::{NpyHeader, Order};

use super::source::{Source, check_not_cut_off};
use super::tensor::{Float, Tensor};
use super::{Matrix, Reading};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit. It keeps a hostile header cheap to parse.
const LONGEST_HEADER: u64 = 10_000;

/// Also a file that ends within the magic, so that it is reported as cut off.
pub fn recognises(first: &[u8]) -> bool {
    first.starts_with(MAGIC) || MAGIC.starts_with(first)
}

pub(super) fn read(source: &mut Source, reading: &Reading) -> Result<Matrix> {
    let matrix = read_header(source, reading)?.read(source, reading)?;
    let excess = source.excess()?;
    ensure!(
        !excess.starts_with(MAGIC),
        "it holds several arrays, as np.save was called on it again; stack them into one"
    );
    ensure!(excess.is_empty(), "it has more data than the shape in its header takes");
    Ok(matrix)
}

fn read_header(source: &mut Source, reading: &Reading) -> Result<Tensor> {
    let first = source.first();
    check_not_cut_off("header", 12, first.len() as u64)?;
    let (before_text, text): (u64, u64) = match first[6] {
        1 => (10, u16::from_le_bytes(first[8..10].try_into()?).into()),
        2 | 3 => (12, u32::from_le_bytes(first[8..12].try_into()?).into()),
        version => bail!("it is version {version} of the .npy format, and only 1 to 3 are known"),
    };
    source.expect("header", before_text + text)?;
    ensure!(
        text <= LONGEST_HEADER,
        "its header is {text} bytes, past the limit of {LONGEST_HEADER}"
    );
    let bytes = source.read_part("header", before_text + text)?;
    check_text(&bytes[before_text as usize..])?;
    let header = NpyHeader::from_reader(&bytes[..]).map_err(|error| {
        anyhow!("its header is damaged: {}", error.to_string().lines().next().unwrap_or_default())
    })?;

    let description = header.dtype().descr();
    let kind = description.trim_matches('\'');
    let float = match (kind.get(1..), reading.flags.dtype) {
        (Some("f2"), _) => Float::F16,
        (Some("f4"), _) => Float::F32,
        (Some("f8"), _) => Float::F64,
        // NumPy has no bf16, so people save its bits.
        (Some("V2" | "u2" | "i2"), Some(float)) if float.bytes() == 2 => float,
        (Some("V2"), None) => {
            (reading.note)(format!("has the type {description}, which is read as bf16"));
            Float::Bf16
        }
        (Some("V2" | "u2" | "i2"), _) => {
            bail!(
                "its type is {description}; if those are the bits of floats, pass --dtype bf16 or f16"
            )
        }
        _ => bail!(
            "its type is {description}, but logits must be bfloat16, float16, float32 or float64"
        ),
    };
    Ok(Tensor {
        float,
        dimensions: header.shape().to_vec(),
        big_endian: kind.starts_with('>'),
        fortran_order: header.order() == Order::Fortran,
    })
}

/// Refuses what `npyz` would overflow on, or take very long to parse.
fn check_text(text: &[u8]) -> Result<()> {
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= 3, "its header is not that of a plain array of floats");
    let numbers = text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let size = numbers.map(|digits| String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX));
    let fits = size.map(|size| size.max(1)).try_fold(1, u64::checked_mul).is_some();
    ensure!(fits, "its header claims more values than any file holds");
    Ok(())
}
