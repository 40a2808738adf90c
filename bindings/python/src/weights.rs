//! A matrix of weights, as an array with a row of bytes or of 16-bit floats for each token.

use pyo3::prelude::*;
use wavepick::{BlockFormat, WeightShape};

use crate::error::{Result, wrong_type, wrong_value};
use crate::kind::Kind;
use crate::tensor::{Layout, Tensor, Type};

/// Bytes need a format, and floats have their own.
pub fn open<'py>(
    kind: &Kind<'_, 'py>,
    name: &'static str,
    array: &Bound<'py, PyAny>,
    format: Option<BlockFormat>,
) -> Result<(Tensor<'py>, WeightShape)> {
    let tensor =
        kind.open(name, array, Layout::Aligned(format.map_or(16, BlockFormat::alignment)))?;
    let format = match (tensor.of, format) {
        (Type::U8, Some(format)) => format,
        (Type::U8, None) => return Err(wrong_value("format", "missing", "named for bytes")),
        (Type::F16, None | Some(BlockFormat::F16)) => BlockFormat::F16,
        (Type::BF16, None | Some(BlockFormat::Bf16)) => BlockFormat::Bf16,
        (other, None) => return Err(wrong_type(name, other.name(), "uint8, float16 or bfloat16")),
        (other, Some(format)) => {
            return Err(wrong_type(name, other.name(), format!("uint8 for {format}")));
        }
    };
    let block = format.block_bytes() / tensor.of.bytes();
    let shape = match tensor.sizes[..] {
        [rows, row] if row.is_multiple_of(block) => {
            WeightShape::new(format, rows, (row / block).saturating_mul(format.block_weights()))
        }
        _ => {
            let wanted = format!("a matrix whose rows are a multiple of {block} for {format}");
            return Err(wrong_value(name, format!("of shape {:?}", tensor.sizes), wanted));
        }
    };
    Ok((tensor, shape))
}
