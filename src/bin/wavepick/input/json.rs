//! Nested JSON arrays of numbers. It is read as JSON5, as Python writes a masked logit `-Infinity`.

use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use wavepick::Shape;

use super::source::Source;
use super::tensor::{Narrowing, push};
use super::{Matrix, Reading, Values};

const MOST_DIMENSIONS: usize = 32;

/// Any text, so that it gets a message of its own. A few bare floats can look like text.
pub fn recognises(first: &[u8], may_be_bare: bool) -> bool {
    let text = encoding_rs::UTF_8.decode(first).0;
    let is_text =
        text.chars().all(|letter| letter.is_ascii_graphic() || letter.is_ascii_whitespace());
    let is_numbers =
        text.chars().all(|letter| "0123456789.,+-e".contains(letter) || letter.is_whitespace());
    is_text && (!may_be_bare || is_numbers || text.trim_start().starts_with('[') || text.len() > 32)
}

pub(super) fn read(source: &mut Source, reading: &Reading) -> Result<Matrix> {
    ensure!(
        encoding_rs::UTF_8.decode(source.first()).0.trim_start().starts_with('['),
        "it is text, but no JSON array such as [0.5, 3] or [[0.5, 3], [2, 1]]"
    );
    ensure!(reading.flags.dtype.is_none(), "--dtype is for binary files, and this is JSON");
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(source.left().unwrap_or(0))?)?;
    source.read_to_end(&mut bytes)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let Array { values, sizes, narrowing, .. } =
        json5::from_str(&text).context("it is not one JSON array of numbers")?;
    narrowing.report(reading);
    let sizes: Vec<_> = sizes.into_iter().flatten().collect();
    let (&columns, outer) = sizes.split_last().context("it is not an array")?;
    let shape = Shape::new(outer.iter().product(), columns);
    reading.check_shape(shape).map(|()| Matrix { values: Values::F32(values), shape })
}

#[derive(Default)]
struct Array {
    values: Vec<f32>,
    /// At each depth, the length of the first array that ended there.
    sizes: Vec<Option<usize>>,
    narrowing: Narrowing,
}

impl<'de> de::Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut array = Self::default();
        Item { array: &mut array, depth: 0 }.deserialize(from).map(|()| array)
    }
}

/// A number or an array, inside so many arrays.
struct Item<'a> {
    array: &'a mut Array,
    depth: usize,
}

const UNEVEN: &str = "its numbers are not all at one depth";

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Item<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number or an array")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        if self.depth != self.array.sizes.len() {
            return Err(E::custom(UNEVEN));
        }
        push(&mut self.array.values, self.array.narrowing.narrow(value)).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    /// As this program writes `"-inf"`.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let value = text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))?;
        self.visit_f64(value)
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Err(E::custom(r#"null could be any of "-inf", "inf" and "nan", so write which"#))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { array, depth } = self;
        if depth == array.sizes.len() {
            if !array.values.is_empty() || depth == MOST_DIMENSIONS {
                return Err(de::Error::custom(UNEVEN));
            }
            array.sizes.push(None);
        }
        let mut count = 0;
        while items.next_element_seed(Item { array, depth: depth + 1 })?.is_some() {
            count += 1;
        }
        match *array.sizes[depth].get_or_insert(count) {
            first if first == count => Ok(()),
            first => Err(de::Error::custom(format!(
                "an array has {count} items, and an earlier one {first}"
            ))),
        }
    }
}
