//! Logits from a file or standard input, whose format is known by its first bytes and not its name.

#[cfg(test)]
mod fuzz;
mod json;
mod npy;
mod safetensors;
mod source;
mod standard_input;
mod tensor;

use std::any::Any;
use std::fs::File;

use crate::conformance::real_logits;
use anyhow::{Context, Result, bail, ensure};
use wavepick::{Element, Shape, bf16, f16};

use self::source::Source;
pub use self::tensor::Float;
use crate::arguments::Input;
use crate::output::note;

pub struct Matrix {
    pub values: Values,
    pub shape: Shape,
}

pub enum Values {
    F32(Vec<f32>),
    F16(Vec<f16>),
    Bf16(Vec<bf16>),
}

impl Matrix {
    /// Its values, if it has another matrix's type and shape.
    pub fn like<T: Element>(&self, shape: Shape) -> Result<&[T]> {
        let [own, wanted] =
            [self.shape, shape].map(|it| format!("{} × {}", it.rows(), it.columns()));
        ensure!(own == wanted, "it is {own}, and they are {wanted}");
        let values = with_values!(self, values => (values as &dyn Any).downcast_ref::<Vec<T>>());
        Ok(values.context("their types of float differ")?)
    }
}

/// Evaluates an expression that is generic in the type of a matrix's values.
macro_rules! with_values {
    ($matrix:expr, $values:ident => $expression:expr) => {
        match &$matrix.values {
            $crate::input::Values::F32($values) => $expression,
            $crate::input::Values::F16($values) => $expression,
            $crate::input::Values::Bf16($values) => $expression,
        }
    };
}
pub(crate) use with_values;

/// What a command asks of a shape, which is checked before any value is read.
pub struct Limits<'a> {
    pub columns: &'a dyn Fn(usize) -> wavepick::Result<()>,
    /// A flag, and the length of its list.
    pub one_for_each_row: Option<(&'a str, usize)>,
}

impl Limits<'_> {
    fn check(&self, shape: Shape) -> Result<()> {
        (self.columns)(shape.columns())?;
        if let Some((flag, given)) = self.one_for_each_row {
            let rows = shape.rows();
            ensure!(given == rows, "{flag} needs one entry for each row: {rows}, not {given}");
        }
        Ok(())
    }
}

/// What every format's reader is given.
struct Reading<'a> {
    flags: &'a Input,
    limits: &'a Limits<'a>,
    note: &'a dyn Fn(String),
}

pub fn load(flags: &Input, limits: &Limits) -> Result<Matrix> {
    let (name, file) = match &flags.file {
        Some(path) if path.as_os_str() != "-" => (path.display().to_string(), File::open(path)),
        None if !standard_input::is_the_input()? => return built_in(flags, limits),
        _ => ("standard input".into(), standard_input::open()),
    };
    let reading = Reading { flags, limits, note: &|text| note(format!("{name} {text}")) };
    let source = file.map_err(Into::into).and_then(Source::new);
    source.and_then(|source| reading.read(source)).with_context(|| format!("cannot read {name}"))
}

fn built_in(flags: &Input, limits: &Limits) -> Result<Matrix> {
    let describes_file = flags.tensor.is_some() || flags.dtype.is_some() || flags.columns.is_some();
    ensure!(
        !describes_file,
        "--tensor, --dtype and --columns need a FILE, or - for standard input"
    );
    note(format!("using built-in logits: {}", real_logits::EXAMPLE_SOURCE));
    let row = real_logits::example_row();
    let shape = Shape::new(1, row.len());
    limits.check(shape).map(|()| Matrix { shape, values: Values::F32(row) })
}

impl Reading<'_> {
    fn read(&self, mut source: Source) -> Result<Matrix> {
        let (first, Input { tensor, dtype, columns, .. }) = (source.first(), self.flags);
        ensure!(!first.is_empty(), "it is empty");
        for (magic, kind) in [
            (&b"PK\x03\x04"[..], "a zip archive, such as .npz or .pt"),
            (b"\x1F\x8B\x08", "compressed by gzip"),
            (b"GGUF", "a GGUF model"),
        ] {
            ensure!(
                !first.starts_with(magic),
                "it is {kind}; save one array as .npy or safetensors"
            );
        }
        let may_be_bare = dtype.is_some() || columns.is_some();
        let is_safetensors = safetensors::recognises(first, may_be_bare);
        let flag = self.flags.tensor_flag();
        ensure!(is_safetensors || tensor.is_none(), "{flag} is for safetensors, and this is not");

        let matrix = if npy::recognises(first) {
            npy::read(&mut source, self)?
        } else if is_safetensors {
            safetensors::read(&mut source, self)?
        } else if json::recognises(first, may_be_bare) {
            json::read(&mut source, self)?
        } else if may_be_bare {
            tensor::read_bare(&mut source, self)?
        } else {
            bail!(
                "it is not a .npy or safetensors file, or a JSON array; \
                 for a bare dump of floats, pass --dtype, and --columns if it has several rows"
            );
        };
        if matrix.shape.columns() == 1 && matrix.shape.rows() > 1 {
            let rows = matrix.shape.rows();
            (self.note)(format!(
                "has {rows} rows of one value each, as the last dimension is the row"
            ));
        }
        Ok(matrix)
    }

    /// For a shape that the file itself gives.
    fn check_shape(&self, shape: Shape) -> Result<()> {
        let own = shape.columns();
        if let Some(columns) = self.flags.columns.filter(|columns| columns.get() != own) {
            bail!("--columns is {columns}, but its rows have {own} values");
        }
        self.limits.check(shape)
    }
}
