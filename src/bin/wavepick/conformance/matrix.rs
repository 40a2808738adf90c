//! A case's logits.

use std::ops::Range;

use wavepick::{ElementType, Shape, bf16, f16};

/// Logits of any element type, as one word of bits each.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub element: ElementType,
    pub words: Vec<u32>,
    pub shape: Shape,
}

impl Matrix {
    pub fn new(element: ElementType, values: &[f32], shape: Shape) -> Self {
        Self { element, words: values.iter().map(|&value| encode(element, value)).collect(), shape }
    }

    pub fn row(values: &[f32]) -> Self {
        Self::rows(1, values)
    }

    pub fn rows(rows: usize, values: &[f32]) -> Self {
        Self::new(ElementType::F32, values, Shape::new(rows, values.len() / rows))
    }

    /// One row, seen `rows` times.
    pub fn repeated(rows: usize, values: &[f32]) -> Self {
        Self::new(ElementType::F32, values, Shape::new(rows, values.len()).with_stride(0))
    }

    pub fn decode(&self, word: u32) -> f32 {
        match self.element {
            ElementType::F16 => f16::from_bits(word as u16).into(),
            ElementType::Bf16 => bf16::from_bits(word as u16).into(),
            _ => f32::from_bits(word),
        }
    }

    pub fn row_words(&self, row: usize) -> &[u32] {
        let first = rows_of(self.shape, row..row).offset;
        self.words.get(first..first + self.shape.columns).unwrap_or_default()
    }

    pub fn bytes(&self) -> Vec<u8> {
        match self.element.bytes() {
            4 => bytemuck::cast_slice(&self.words).to_vec(),
            _ => self.words.iter().flat_map(|&word| (word as u16).to_le_bytes()).collect(),
        }
    }
}

/// Values of any element type, as one word of bits each.
pub fn words(element: ElementType, bytes: &[u8]) -> Vec<u32> {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(element.bytes()).map(word).collect()
}

/// The bits of the infinity that ranks last.
pub fn worst_bits(element: ElementType, smallest: bool) -> u32 {
    encode(element, if smallest { f32::INFINITY } else { f32::NEG_INFINITY })
}

fn encode(element: ElementType, value: f32) -> u32 {
    match element {
        ElementType::F16 => f16::from_f32(value).to_bits().into(),
        ElementType::Bf16 => bf16::from_f32(value).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Some of a shape's rows.
pub fn rows_of(all: Shape, rows: Range<usize>) -> Shape {
    Shape { rows: rows.len(), offset: all.offset + rows.start * all.stride, ..all }
}
