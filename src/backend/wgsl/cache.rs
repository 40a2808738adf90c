//! A context's pipelines, each compiled once.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::kernel::Kernel;
use crate::{ElementType, Result};

/// Locked while its kernel compiles, so that threads compile different kernels at once.
type Entries<Pipeline> = HashMap<(Kernel, ElementType), Arc<Mutex<Option<Pipeline>>>>;

#[derive(Debug)]
pub struct Cache<Pipeline>(Mutex<Entries<Pipeline>>);

impl<Pipeline> Default for Cache<Pipeline> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Pipeline: Clone + Send> Cache<Pipeline> {
    pub fn entries(&self) -> MutexGuard<'_, Entries<Pipeline>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A pipeline for each kernel. Those that are not yet cached compile side by side.
    pub fn get(
        &self,
        kernels: &[&Kernel],
        element: ElementType,
        compile: impl Fn(&Kernel) -> Result<Pipeline> + Sync,
    ) -> Result<Vec<Pipeline>> {
        let one = |kernel: &Kernel| {
            let entry = self.entries().entry((kernel.clone(), element)).or_default().clone();
            let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
            match &*entry {
                Some(pipeline) => Ok(pipeline.clone()),
                None => Ok(entry.insert(compile(kernel)?).clone()),
            }
        };
        let is_new = |kernel: &&Kernel| !self.entries().contains_key(&((*kernel).clone(), element));
        let new: HashSet<_> = kernels.iter().copied().filter(is_new).collect();
        if new.len() > 1 && !cfg!(web) {
            // What fails here, or gets no thread, is compiled again below.
            std::thread::scope(|scope| {
                for kernel in new {
                    let compiler = std::thread::Builder::new().name("wavepick compile".into());
                    // Drivers' compilers recurse deeply.
                    drop(compiler.stack_size(16 << 20).spawn_scoped(scope, || one(kernel)));
                }
            });
        }
        kernels.iter().map(|kernel| one(kernel)).collect()
    }
}
