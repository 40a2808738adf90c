//! NumPy's `.npy` header.

use anyhow::{Result, anyhow, bail, ensure};
use npyz::{NpyHeader, Order};

use super::{Float, Source, Tensor, check_part, read_part};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit. It keeps a hostile header cheap to parse.
const LONGEST_HEADER: u64 = 10_000;

/// Also a file that ends within the magic, so that it is reported as cut off.
pub fn recognises(first: &[u8]) -> bool {
    first.starts_with(MAGIC) || MAGIC.starts_with(first)
}

/// `first` is the file's first 12 bytes, or all of a shorter one.
pub fn locate(source: &mut dyn Source, first: &[u8], length: u64) -> Result<Tensor> {
    check_part(length, "header", 0, 12)?;
    let (before_text, text) = match first[6] {
        1 => (10, u16::from_le_bytes(first[8..10].try_into()?).into()),
        2 | 3 => (12, u32::from_le_bytes(first[8..12].try_into()?).into()),
        version => bail!("it is version {version} of the .npy format, and only 1 to 3 are known"),
    };
    check_part(length, "header", before_text, text)?;
    ensure!(
        text <= LONGEST_HEADER,
        "its header is {text} bytes, past the limit of {LONGEST_HEADER}"
    );
    let start = before_text + text;
    let bytes = read_part(source, length, "header", 0, start)?;
    check_text(&bytes[before_text as usize..])?;
    let header = NpyHeader::from_reader(&bytes[..]).map_err(|error| {
        anyhow!("its header is damaged: {}", error.to_string().lines().next().unwrap_or_default())
    })?;

    let description = header.dtype().descr();
    let kind = description.trim_matches('\'');
    let float = match kind.get(1..) {
        Some("f2") => Float::F16,
        Some("f4") => Float::F32,
        Some("f8") => Float::F64,
        _ => bail!("its type is {description}, but logits must be float16, float32 or float64"),
    };
    Ok(Tensor {
        float,
        dimensions: header.shape().to_vec(),
        start,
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
