//! A file or a pipe, read once from start to end.

use std::fs::File;
use std::io::{self, Read, Seek};

use anyhow::{Result, ensure};

/// Enough to tell text from floats.
const FIRST_BYTES: u64 = 256;

pub struct Source {
    file: File,
    first: Vec<u8>,
    /// The next byte to read.
    place: u64,
    /// A pipe has none until it ends.
    length: Option<u64>,
}

impl Source {
    pub fn new(mut file: File) -> Result<Self> {
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a directory");
        let length = match metadata.is_file() {
            true => Some(metadata.len().saturating_sub(file.stream_position()?)),
            false => None,
        };
        let mut first = Vec::new();
        file.by_ref().take(FIRST_BYTES).read_to_end(&mut first)?;
        Ok(Self { file, first, place: 0, length })
    }

    pub fn first(&self) -> &[u8] {
        &self.first
    }

    /// How many bytes are still to come, if that is known.
    pub fn left(&self) -> Option<u64> {
        self.length.map(|length| length.saturating_sub(self.place))
    }

    /// Refuses a size from a header before anything is allocated for it, where that is possible.
    pub fn expect(&self, what: &str, bytes: u64) -> Result<()> {
        check_not_cut_off(what, bytes, self.left().unwrap_or(bytes))
    }

    pub fn read_part(&mut self, what: &str, bytes: u64) -> Result<Vec<u8>> {
        self.expect(what, bytes)?;
        let mut part = Vec::new();
        self.take(bytes).read_to_end(&mut part)?;
        check_not_cut_off(what, bytes, part.len() as u64).map(|()| part)
    }

    pub fn skip(&mut self, what: &str, bytes: u64) -> Result<()> {
        self.expect(what, bytes)?;
        if self.length.is_none() {
            return check_not_cut_off(
                what,
                bytes,
                io::copy(&mut self.take(bytes), &mut io::sink())?,
            );
        }
        let in_file = |place: u64| place.max(self.first.len() as u64);
        self.file
            .seek_relative(i64::try_from(in_file(self.place + bytes) - in_file(self.place))?)?;
        self.place += bytes;
        Ok(())
    }

    /// The first few of any bytes that are left.
    pub fn excess(&mut self) -> Result<Vec<u8>> {
        let mut excess = Vec::new();
        self.take(8).read_to_end(&mut excess)?;
        Ok(excess)
    }
}

impl Read for Source {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let count = match self.first.get(self.place as usize..) {
            Some(mut held) if !held.is_empty() => held.read(room)?,
            _ => self.file.read(room)?,
        };
        self.place += count as u64;
        Ok(count)
    }
}

pub fn check_not_cut_off(what: &str, needed: u64, found: u64) -> Result<()> {
    ensure!(
        needed <= found,
        "it is cut off: its {what} needs {needed} bytes, but only {found} are there"
    );
    Ok(())
}
