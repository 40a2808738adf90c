//! Buffers laid out to catch a stray access: guard bytes around every output, stale scratch, and
//! logits at the very end.

use std::ops::Range;

use wavepick::{Result, dispatch::Gpu};

use super::Run;
use crate::conformance::answer::Failure;

pub(super) const GUARD: u8 = 0xA5;

/// A buffer's first contents, built up range by range.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
}

impl Image {
    /// Ranges start off the binding alignment, so that binding from below is tried too.
    fn push(&mut self, contents: &[u8]) -> Range<u64> {
        self.bytes.resize(self.bytes.len().next_multiple_of(16) + 272, GUARD);
        let start = self.bytes.len() as u64;
        self.bytes.extend_from_slice(contents);
        start..self.bytes.len() as u64
    }
}

/// A case's buffers. The outputs and scratch share one, and in a pooled profile the inputs do too.
pub(super) struct Memory<'a, G: Gpu> {
    run: &'a Run<'a, G>,
    before: Vec<u8>,
    written: G::Buffer,
    read: G::Buffer,
    outputs: Vec<Range<u64>>,
    scratch: Range<u64>,
    inputs: Vec<Range<u64>>,
    logits: Range<u64>,
}

impl<'a, G: Gpu> Memory<'a, G> {
    pub fn new(
        run: &'a Run<G>,
        input_bytes: &[&[u8]],
        output_bytes: &[usize],
        scratch_bytes: u64,
    ) -> Result<Self> {
        let (context, case, pooled) = (&run.context, run.case, run.is_pooled);
        let (mut written, mut separate) = (Image::default(), Image::default());
        let outputs = output_bytes.iter().map(|&bytes| written.push(&vec![GUARD; bytes])).collect();
        let scratch = written.push(&vec![0xFF; scratch_bytes as usize]);
        written.push(&[]);
        let image = if pooled { &mut written } else { &mut separate };
        let inputs = input_bytes.iter().map(|bytes| image.push(bytes)).collect();
        let logits = image.push(&case.matrix.bytes());

        let buffer = context.upload(&written.bytes)?;
        let read = if pooled { buffer.clone() } else { context.upload(&separate.bytes)? };
        let before = written.bytes;
        Ok(Self { run, before, written: buffer, read, outputs, scratch, inputs, logits })
    }

    pub fn logits(&self) -> G::Slice<'_> {
        self.logits_from(0)
    }

    pub fn logits_from(&self, byte: usize) -> G::Slice<'_> {
        G::slice(&self.read, self.logits.start + byte as u64..self.logits.end)
    }

    pub fn input(&self, which: usize) -> G::Slice<'_> {
        self.input_from(which, 0)
    }

    pub fn input_from(&self, which: usize, byte: usize) -> G::Slice<'_> {
        G::slice(&self.read, self.inputs[which].start + byte as u64..self.inputs[which].end)
    }

    pub fn output(&self, which: usize) -> G::Slice<'_> {
        G::slice(&self.written, self.outputs[which].clone())
    }

    pub fn scratch(&self) -> G::Slice<'_> {
        G::slice(&self.written, self.scratch.clone())
    }

    /// [`run`](Self::run), for work that needs nothing between its submits.
    pub async fn run_work(&self, work: &[G::Bound]) -> Result<(), Failure> {
        let submit = (self.run.submitter)(&self.run.context, work)?;
        self.run(async || submit(), || Ok(())).await
    }

    /// Submits the work, each time after `reset`, and checks the bytes that it left.
    pub async fn run(
        &self,
        submit: impl AsyncFn() -> Result<()>,
        reset: impl Fn() -> Result<()>,
    ) -> Result<(), Failure> {
        let Run { context, repeats, case, .. } = self.run;
        let all_outputs = G::slice(&self.written, ..self.scratch.start);
        let mut first_run = None;
        for repeat in 0..*repeats {
            // The last run's scratch would hide a read that comes too soon.
            let end = if repeat == 0 { self.scratch.start } else { self.scratch.end };
            context.write(G::slice(&self.written, ..end), &self.before[..end as usize])?;
            reset()?;
            submit().await?;
            let mut outputs: Vec<u16> = context.read_async(all_outputs).await?;
            if case.operation.unordered_k().is_some() {
                outputs.sort_unstable();
            }
            if *first_run.get_or_insert_with(|| outputs.clone()) != outputs {
                let fault = format!("run {} gave other bytes than the first", repeat + 1);
                return Err(Failure::Fault(fault));
            }
        }

        let mut after: Vec<u8> =
            context.read_async(G::slice(&self.written, ..self.before.len() as u64)).await?;
        for range in self.outputs.iter().chain([&self.scratch]) {
            let range = range.start as usize..range.end as usize;
            after[range.clone()].copy_from_slice(&self.before[range]);
        }
        if after != self.before {
            return Err(Failure::Fault("bytes outside the outputs and scratch changed".into()));
        }
        Ok(())
    }
}
