//! An array that came in by DLPack.

use std::fmt;

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::prelude::*;
use wavepick::{ElementType, NumberType, Shape};

use crate::error::{Result, wrong_type, wrong_value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Host,
    Rocm(usize),
    Cuda(usize),
}

impl Place {
    fn of(DLDevice { device_type, device_id }: DLDevice) -> Option<Self> {
        match device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST => Some(Self::Host),
            DLDeviceType::ROCM => Some(Self::Rocm(device_id as usize)),
            DLDeviceType::CUDA => Some(Self::Cuda(device_id as usize)),
            _ => None,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => write!(formatter, "on the CPU"),
            Self::Rocm(number) => write!(formatter, "on ROCm device {number}"),
            Self::Cuda(number) => write!(formatter, "on CUDA device {number}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type(DLDataTypeCode, u8);

impl Type {
    pub const F32: Self = Self(DLDataTypeCode::FLOAT, 32);
    pub const F16: Self = Self(DLDataTypeCode::FLOAT, 16);
    pub const BF16: Self = Self(DLDataTypeCode::BFLOAT, 16);
    pub const U8: Self = Self(DLDataTypeCode::UINT, 8);
    pub const I32: Self = Self(DLDataTypeCode::INT, 32);
    const U32: Self = Self(DLDataTypeCode::UINT, 32);
    pub const I64: Self = Self(DLDataTypeCode::INT, 64);

    /// As NumPy and torch spell it.
    pub fn name(self) -> String {
        let family = match self.0 {
            DLDataTypeCode::INT => "int",
            DLDataTypeCode::UINT => "uint",
            DLDataTypeCode::BFLOAT => "bfloat",
            DLDataTypeCode::COMPLEX => "complex",
            DLDataTypeCode::BOOL => return "bool".into(),
            _ => "float",
        };
        format!("{family}{}", self.1)
    }

    pub fn bytes(self) -> usize {
        usize::from(self.1).div_ceil(8).max(1)
    }
}

/// How an array is seen as a matrix.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Its last dimension is the row.
    Rows,
    /// Each number is a row.
    Column,
    /// The same, with no gaps.
    Dense,
    /// The same, from a multiple of so many bytes.
    Aligned(usize),
}

pub struct Tensor<'py> {
    pub name: &'static str,
    pub array: Bound<'py, PyAny>,
    pub place: Place,
    pub of: Type,
    pub sizes: Vec<usize>,
    pub shape: Shape,
    pub first: *mut u8,
    /// It keeps the memory alive.
    imported: ImportedDlpack,
}

/// The count and the stride of some dimensions as one, if they are evenly spaced.
fn collapsed(sizes: &[usize], strides: &[i64]) -> Option<(usize, usize)> {
    let mut moving = sizes.iter().zip(strides).rev().filter(|&(&size, _)| size != 1);
    let Some((&innermost, &stride)) = moving.next() else { return Some((1, 1)) };
    let stride = usize::try_from(stride).ok()?;
    let count = moving.try_fold(innermost, |count, (&size, &outer)| {
        (count.checked_mul(stride) == usize::try_from(outer).ok())
            .then(|| count.checked_mul(size))?
    });
    Some((count?, stride))
}

impl<'py> Tensor<'py> {
    /// `None` where it needs a copy to have that layout.
    pub fn import(
        name: &'static str,
        array: &Bound<'py, PyAny>,
        exported: &Bound<'py, PyAny>,
        layout: Layout,
    ) -> Result<Option<Self>> {
        let refuse = |cause: &dyn fmt::Display| {
            wrong_type(
                name,
                format!("an array that DLPack refuses ({cause})"),
                "of a type and a byte order that it has",
            )
        };
        let imported =
            from_dlpack(exported.as_borrowed(), None, None).map_err(|error| refuse(&error))?;
        let view = imported.validate().map_err(|error| refuse(&error))?;
        let strides = view.strides_or_compact().map_err(|error| refuse(&error))?;
        let DLDataType { code, bits, lanes } = view.dtype();
        let place = Place::of(view.device()).filter(|_| lanes == 1);
        let place = place.ok_or_else(|| {
            wrong_value(name, "on another kind of device", "on the CPU, ROCm or CUDA")
        })?;
        let (of, sizes) =
            (Type(code, bits), Vec::from_iter(view.shape().iter().map(|&size| size as usize)));
        let first =
            view.data_ptr().cast_mut().cast::<u8>().wrapping_add(view.byte_offset() as usize);

        let (leading, columns) = match (layout, sizes.split_last()) {
            (Layout::Rows, None) => {
                return Err(wrong_value(name, "a scalar", "an array with a row"));
            }
            (Layout::Rows, Some((&columns, leading))) => (leading, columns),
            _ => (&sizes[..], 1),
        };
        let shape = match collapsed(leading, &strides) {
            _ if sizes.contains(&0) => {
                Shape::new(leading.iter().fold(1, |all, &size| size.saturating_mul(all)), columns)
            }
            Some((rows, stride)) if columns == 1 || strides.last() == Some(&1) => {
                Shape::new(rows, columns).with_stride(stride)
            }
            _ => return Ok(None),
        };
        let has_gaps = matches!(layout, Layout::Dense | Layout::Aligned(_)) && shape.stride != 1;
        let alignment = if let Layout::Aligned(bytes) = layout { bytes } else { of.bytes() };
        let fits = !has_gaps && first.addr().is_multiple_of(alignment);
        Ok(fits.then(|| Self {
            name,
            array: array.clone(),
            place,
            of,
            sizes,
            shape,
            first,
            imported,
        }))
    }

    /// All the dimensions but the row's, and then these.
    pub fn leading_and(&self, last: &[usize]) -> Vec<usize> {
        [&self.sizes[..self.sizes.len() - 1], last].concat()
    }

    pub fn element(&self) -> Result<ElementType> {
        match self.of {
            Type::F32 => Ok(ElementType::F32),
            Type::F16 => Ok(ElementType::F16),
            Type::BF16 => Ok(ElementType::Bf16),
            other => Err(wrong_type(self.name, other.name(), "float32, float16 or bfloat16")),
        }
    }

    pub fn number(&self, is_float: bool) -> Result<NumberType> {
        match (self.of, is_float) {
            (Type::F32, true) => Ok(NumberType::F32),
            (Type::I32, false) => Ok(NumberType::I32),
            (Type::I64, false) => Ok(NumberType::I64),
            (other, true) => Err(wrong_type(self.name, other.name(), "float32")),
            (other, false) => Err(wrong_type(self.name, other.name(), "int32 or int64")),
        }
    }

    pub fn of_words(self) -> Result<Self> {
        match self.of {
            Type::I32 | Type::U32 => Ok(self),
            other => Err(wrong_type(self.name, other.name(), "int32")),
        }
    }

    pub fn with_rows(self, rows: usize) -> Result<Self> {
        match self.shape.rows == rows {
            true => Ok(self),
            false => Err(wrong_value(
                self.name,
                format!("for {} rows", self.shape.rows),
                format!("for {rows}"),
            )),
        }
    }

    /// From its first number to the end of its last.
    pub fn byte_count(&self) -> usize {
        self.shape.extent() as usize * self.of.bytes()
    }

    pub fn require_on(&self, place: Place) -> Result<()> {
        if self.place == place { Ok(()) } else { Err(wrong_value(self.name, self.place, place)) }
    }

    pub fn is_read_only(&self) -> bool {
        self.imported.flags().contains(DlpackFlags::READ_ONLY)
    }

    /// Its memory on the host, as numbers of its own size or a smaller one.
    pub fn values<T: bytemuck::Pod>(&self) -> Result<&[T]> {
        self.require_on(Place::Host)?;
        if self.byte_count() == 0 {
            return Ok(&[]);
        }
        // SAFETY: Its producer holds these bytes while `imported` lives. As with any NumPy function that
        // releases the GIL, it is for the caller not to write them meanwhile.
        Ok(bytemuck::cast_slice(unsafe {
            std::slice::from_raw_parts(self.first, self.byte_count())
        }))
    }
}

/// Evaluates an expression with `T` as the Rust type of an `ElementType`.
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {
        match $element {
            wavepick::ElementType::F16 => {
                type $T = wavepick::f16;
                $body
            }
            wavepick::ElementType::Bf16 => {
                type $T = wavepick::bf16;
                $body
            }
            _ => {
                type $T = f32;
                $body
            }
        }
    };
}
pub(crate) use with_element;
