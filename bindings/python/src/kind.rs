//! The caller's array library, through a `Kind` of `_kinds.py`.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use wavepick::hip::Stream;

use crate::error::{Result, wrong_value};
use crate::output::Output;
use crate::tensor::{Layout, Tensor, Type};

pub struct Kind<'a, 'py>(pub &'a Bound<'py, PyAny>);

impl<'py> Kind<'_, 'py> {
    /// An argument where it lies, or a copy if its layout is not one that the library takes.
    pub fn open(
        &self,
        name: &'static str,
        array: &Bound<'py, PyAny>,
        layout: Layout,
    ) -> Result<Tensor<'py>> {
        let py = self.0.py();
        let import = |array: &Bound<'py, PyAny>| {
            Tensor::import(
                name,
                array,
                &self.0.call_method1(intern!(py, "export"), (array, name))?,
                layout,
            )
        };
        match import(array)? {
            Some(tensor) => Ok(tensor),
            None => import(&self.dense(array)?)?
                .ok_or_else(|| wrong_value(name, "scattered", "contiguous")),
        }
    }

    pub fn dense(&self, array: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
        Ok(self.0.call_method1(intern!(self.0.py(), "dense"), (array,))?)
    }

    /// What it holds is undefined.
    pub fn empty(&self, sizes: &[usize], of: Type) -> Result<Output<'py>> {
        let arguments = (PyTuple::new(self.0.py(), sizes)?, of.name());
        let made = self.0.call_method1(intern!(self.0.py(), "empty"), arguments)?;
        Output::made(&made, sizes.iter().product::<usize>() * of.bytes())
    }

    /// Memory that only one call's launches use, which other calls may share.
    pub fn scratch(&self, bytes: usize) -> Result<Output<'py>> {
        let words = bytes.div_ceil(4);
        Output::made(&self.0.call_method1(intern!(self.0.py(), "scratch"), (words,))?, bytes)
    }

    /// A view of some of an array of words.
    pub fn part(
        &self,
        words: &Output<'py>,
        first: u64,
        sizes: &[usize],
        of: Type,
    ) -> Result<Py<PyAny>> {
        let arguments = (&words.array, first, sizes, of.name());
        Ok(self.0.call_method1(intern!(self.0.py(), "part"), arguments)?.unbind())
    }

    pub fn stream(&self) -> Result<Stream> {
        let address: usize = self.0.call_method0(intern!(self.0.py(), "stream"))?.extract()?;
        // SAFETY: It is the current stream of the kind's device, which torch never destroys. Torch's
        // users order the work of other streams themselves, and a launch holds the GIL.
        Ok(unsafe { Stream::from_raw(std::ptr::with_exposed_provenance_mut(address)) })
    }
}
