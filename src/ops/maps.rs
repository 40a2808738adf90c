//! Maps that lay a batch over its logits: from its rows to theirs, and from their columns to tokens.

use crate::Shape;
use crate::error::{Error, Result, at_most, holds, zeros};
use crate::ops::sample::MAX_COLUMNS;

/// The two optional maps, held as `List`: host slices or device buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Maps<List> {
    /// With the rows of the batch.
    pub rows: Option<(List, usize)>,
    /// With the size of the vocabulary.
    pub tokens: Option<(List, usize)>,
}

impl<List> Default for Maps<List> {
    fn default() -> Self {
        Self { rows: None, tokens: None }
    }
}

pub(crate) fn validate_vocabulary(tokens: usize) -> Result<()> {
    at_most("vocabulary", tokens as u64, MAX_COLUMNS, "the most tokens to sample from")
}

impl<List> Maps<List> {
    /// The rows and the tokens that are sampled, where the logits have this shape.
    pub fn batch(&self, logits: &Shape) -> Shape {
        let rows = self.rows.as_ref().map_or(logits.rows, |&(_, rows)| rows);
        Shape::new(rows, self.tokens.as_ref().map_or(logits.columns, |&(_, tokens)| tokens))
    }

    pub fn validate(&self, logits: &Shape, words: impl Fn(&List) -> u64) -> Result<()> {
        if let Some((map, rows)) = &self.rows {
            holds("row_map", words(map), *rows as u64, "entries")?;
        }
        if let Some((map, vocabulary)) = &self.tokens {
            let columns = logits.columns as u64;
            validate_vocabulary(*vocabulary)?;
            at_most("columns", columns, *vocabulary as u64, "the token map's vocabulary")?;
            holds("token_map", words(map), columns, "entries")?;
        }
        Ok(())
    }
}

impl Maps<&[u32]> {
    /// A device finds a bad entry by itself, and gives its rows a status.
    pub fn validate_entries(&self, logits: &Shape) -> Result<()> {
        let mut entries = self.rows.map_or(&[][..], |(map, _)| map).iter().enumerate();
        if let Some((row, entry)) = entries.find(|&(_, &entry)| entry as usize >= logits.rows) {
            let value = format!("{} for row {row}", entry.cast_signed());
            let requirement = format!("one of the {} rows of the logits", logits.rows);
            return Err(Error::invalid("row_map", value, requirement));
        }
        let Some((map, vocabulary)) = self.tokens else { return Ok(()) };
        let mut named = zeros::<u8>("token_map", vocabulary)?;
        for (column, &token) in map[..logits.columns].iter().enumerate() {
            let requirement =
                match named.get_mut(token as usize).map(|own| std::mem::replace(own, 1)) {
                    Some(0) => continue,
                    Some(_) => "a token that no other column has".into(),
                    None => format!("a token of the vocabulary of {vocabulary}"),
                };
            let value = format!("{} for column {column}", token.cast_signed());
            return Err(Error::invalid("token_map", value, requirement));
        }
        Ok(())
    }

    /// The row of the logits that a row of the batch reads.
    pub fn source_of(&self, row: usize) -> usize {
        self.rows.map_or(row, |(map, _)| map[row] as usize)
    }
}
