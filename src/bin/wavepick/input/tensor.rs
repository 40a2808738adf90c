//! A tensor's bytes, decoded as they are read, so that they are held once.

use std::cell::Cell;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Zeroable;
use clap::ValueEnum;
use wavepick::{Shape, bf16, f16};

use super::source::{Source, check_not_cut_off};
use super::{Matrix, Reading, Values};

/// A multiple of every type's size.
const BYTES_AT_ONCE: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Float {
    #[value(alias = "float32")]
    F32,
    #[value(alias = "float16")]
    F16,
    #[value(alias = "bfloat16")]
    Bf16,
    #[value(alias = "float64")]
    F64,
}

impl Float {
    pub fn bytes(self) -> u64 {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

impl fmt::Display for Float {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// What a header says of the tensor that comes next.
pub struct Tensor {
    pub float: Float,
    pub dimensions: Vec<u64>,
    pub big_endian: bool,
    pub fortran_order: bool,
}

impl Tensor {
    pub(super) fn read(&self, source: &mut Source, reading: &Reading) -> Result<Matrix> {
        /// Rows with no columns take no room in a file, so its length does not bound them.
        const MOST_EMPTY_ROWS: u64 = 1 << 20;
        if let Some(asked) = reading.flags.dtype.filter(|&asked| asked != self.float) {
            bail!("--dtype is {asked}, but its header says {}", self.float);
        }
        let Some((&columns, outer)) = self.dimensions.split_last() else {
            bail!("it holds a single number, and logits need at least one dimension");
        };
        let rows = outer.iter().fold(1_u64, |rows, &size| rows.saturating_mul(size));
        ensure!(columns > 0 || rows <= MOST_EMPTY_ROWS, "its header claims {rows} rows of nothing");
        // With no rows, the file's size does not bound the columns.
        let columns = if rows == 0 { 0 } else { columns };
        let bytes = rows.saturating_mul(columns).saturating_mul(self.float.bytes());
        source.expect("data", bytes)?;
        let shape = Shape::new(usize::try_from(rows)?, usize::try_from(columns)?);
        reading.check_shape(shape)?;
        let (values, found) = self.decode(source, Some(bytes), &|_| Ok(()), reading)?;
        check_not_cut_off("data", bytes, found).map(|()| Matrix { values, shape })
    }

    /// So many bytes, or all that are left, and how many there were. `check` sees that count grow.
    fn decode(
        &self,
        source: &mut Source,
        bytes: Option<u64>,
        check: &dyn Fn(u64) -> Result<()>,
        reading: &Reading,
    ) -> Result<(Values, u64)> {
        let (narrowing, source) =
            (Narrowing::default(), &mut source.take(bytes.unwrap_or(u64::MAX)));
        let values = match self.float {
            Float::F16 => Values::F16(self.gather(source, bytes, check, f16::from_le_bytes)?),
            Float::Bf16 => Values::Bf16(self.gather(source, bytes, check, bf16::from_le_bytes)?),
            Float::F32 => Values::F32(self.gather(source, bytes, check, f32::from_le_bytes)?),
            Float::F64 => {
                (reading.note)("holds f64, which is rounded to f32".into());
                let narrow = |item| narrowing.narrow(f64::from_le_bytes(item));
                Values::F32(self.gather(source, bytes, check, narrow)?)
            }
        };
        narrowing.report(reading);
        Ok((values, bytes.unwrap_or(u64::MAX) - source.limit()))
    }

    /// The values in C order.
    fn gather<T: Zeroable, const N: usize>(
        &self,
        source: &mut impl Read,
        bytes: Option<u64>,
        check: &dyn Fn(u64) -> Result<()>,
        from_little_endian: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>> {
        let count = usize::try_from(bytes.unwrap_or(0))? / N;
        // These pages cost nothing until they are written, so a pipe's header cannot fill memory.
        let mut values =
            bytemuck::try_zeroed_vec(count).ok().with_context(|| no_memory::<T>(count))?;
        let (mut chunk, mut done) = (Vec::new(), 0);
        while source.take(BYTES_AT_ONCE).read_to_end(&mut chunk)? > 0 {
            check((done * N + chunk.len()) as u64)?;
            for &(mut item) in chunk.as_chunks::<N>().0 {
                if self.big_endian {
                    item.reverse();
                }
                match values.get_mut(self.c_place(done)) {
                    Some(room) => *room = from_little_endian(item),
                    None => push(&mut values, from_little_endian(item))?,
                }
                done += 1;
            }
            chunk.clear();
        }
        Ok(values)
    }

    /// Fortran order has the same digits as C order, from the other end.
    fn c_place(&self, stored: usize) -> usize {
        if !self.fortran_order {
            return stored;
        }
        let sizes = self.dimensions.iter().map(|&size| size as usize);
        sizes.fold((0, stored), |(place, rest), size| (place * size + rest % size, rest / size)).0
    }
}

/// Little-endian floats with no header.
pub(super) fn read_bare(source: &mut Source, reading: &Reading) -> Result<Matrix> {
    let float = reading.flags.dtype.unwrap_or_else(|| {
        (reading.note)("is read as f32; --dtype names another type".into());
        Float::F32
    });
    let columns = reading.flags.columns.map(usize::from);
    let shape_of = |bytes: u64| -> Result<Shape> {
        let count = usize::try_from(bytes / float.bytes())?;
        let shape = columns.map_or(Shape::new(1, count), |each| Shape::new(count / each, each));
        let unit =
            columns.map_or(format!("{float} values"), |each| format!("rows of {each} {float}"));
        let is_whole = (shape.rows() * shape.columns()) as u64 * float.bytes() == bytes;
        ensure!(is_whole, "its {bytes} bytes are no whole number of {unit}");
        reading.limits.check(shape).map(|()| shape)
    };
    let bytes = source.left();
    bytes.map(shape_of).transpose()?;
    // One row that never ends has to stop at the limit.
    let row = |so_far: u64| columns.unwrap_or((so_far / float.bytes()) as usize);
    let check = |so_far| Ok((reading.limits.columns)(row(so_far))?);
    let tensor = Tensor { float, dimensions: Vec::new(), big_endian: false, fortran_order: false };
    let (values, found) = tensor.decode(source, bytes, &check, reading)?;
    check_not_cut_off("data", bytes.unwrap_or(0), found)?;
    Ok(Matrix { values, shape: shape_of(found)? })
}

/// Grows by an eighth, as doubling could ask for more memory than the values need.
pub fn push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    if values.len() == values.capacity() {
        let more = values.len() / 8 + 1024;
        values.try_reserve_exact(more).ok().with_context(|| no_memory::<T>(values.len() + more))?;
    }
    values.push(value);
    Ok(())
}

fn no_memory<T>(count: usize) -> String {
    format!("out of memory: {} bytes for its values", count.saturating_mul(size_of::<T>()))
}

/// Rounds to f32, and counts the values that become infinite.
#[derive(Default)]
pub struct Narrowing(Cell<u64>);

impl Narrowing {
    pub fn narrow(&self, value: f64) -> f32 {
        self.0.update(|lost| lost + u64::from(value.is_finite() && (value as f32).is_infinite()));
        value as f32
    }

    pub(super) fn report(&self, reading: &Reading) {
        if let lost @ 1.. = self.0.get() {
            (reading.note)(format!(
                "is changed: {lost} of its values are too large for f32, and become infinite"
            ));
        }
    }
}
