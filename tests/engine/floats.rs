//! What only the engine level has of the head, the Markov draft and attention.

use crate::gpu::wgpu::BufferSlice;
use crate::gpu::{AttentionBuffers, HeadBuffers, MarkovBuffers};
use wavepick::{AttentionShape, BlockFormat::Q8_0, ElementType::F32, NONE, Shape, Status};
use wavepick::{WeightShape, f16};

use crate::fixture::{ENGINE, assert_refused};

/// Rows of one block, each of 32 equal weights, padded to a whole word.
fn rows(weights: &[i8]) -> Vec<u8> {
    let block = |&weight: &i8| [&f16::ONE.to_le_bytes()[..], &[weight as u8; 32]].concat();
    let mut bytes: Vec<_> = weights.iter().flat_map(block).collect();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

fn write(slice: BufferSlice, words: &[u32]) {
    ENGINE.queue.write_buffer(slice.buffer(), slice.offset(), bytemuck::cast_slice(words));
}

#[test]
fn the_head_takes_padded_buffers_and_the_first_rows_alone() {
    let head = ENGINE.context.prepare_head(WeightShape::new(Q8_0, 5, 32), 1).unwrap();
    let weights = [ENGINE.upload(&rows(&[1])), ENGINE.upload(&rows(&[2, 3, 4, 5]))];
    let (hidden, output) = (ENGINE.upload(&[0.5_f32; 72]), ENGINE.buffer(40));
    let bind = |hidden, shape| {
        let weights = weights.iter().map(|rows| rows.slice(..));
        head.bind(&HeadBuffers::new(weights, hidden, output.slice(..), shape))
    };
    ENGINE.run(&[&bind(hidden.slice(16..), Shape::new(1, 3).with_offset(1)).unwrap()]);
    assert_eq!(
        ENGINE.context.read::<f32>(output.slice(..20)).unwrap(),
        [0.0, 16.0, 32.0, 48.0, 0.0]
    );

    assert_refused(bind(hidden.slice(4..), Shape::new(1, 5)), "hidden is at byte 4");
    assert_refused(bind(hidden.slice(..), Shape::new(2, 5)), "tokens is 2, past the limit of 1");
    assert_refused(bind(hidden.slice(..), Shape::new(1, 6)), "columns is 6, past the limit of 5");
    assert_refused(
        bind(hidden.slice(..), Shape::new(1, 5).with_offset(6)),
        "output holds 40 bytes",
    );
    assert_refused(
        bind(hidden.slice(..), Shape::new(1, 5).with_offset(usize::MAX)),
        "output holds",
    );
}

#[test]
fn the_head_refuses_to_write_over_itself() {
    let head = ENGINE.context.prepare_head(WeightShape::new(Q8_0, 2, 32), 2).unwrap();
    let (weights, pool) = (ENGINE.upload(&rows(&[1, 2])), ENGINE.buffer(512));
    let bind = |shape| {
        head.bind(&HeadBuffers::new([weights.slice(..)], pool.slice(..), pool.slice(..), shape))
    };
    assert_refused(bind(Shape::new(2, 2).with_stride(1)), "stride is 1, but must be at least 2");
    assert_refused(bind(Shape::new(2, 2)), "hidden and output overlap");
}

#[test]
fn a_draft_reads_its_first_token_when_it_runs() {
    let markov = ENGINE.context.prepare_markov(F32, WeightShape::new(Q8_0, 2, 32), 3).unwrap();
    let given = [ENGINE.upload(&rows(&[1, -1])), ENGINE.upload(&rows(&[-1, 1]))];
    let made = [32, 4, 16, 4, markov.scratch_bytes()].map(|bytes| ENGINE.buffer(bytes));
    let [embeddings, weights] = given.each_ref().map(|buffer| buffer.slice(..));
    let [logits, first_token, tokens, status, scratch] =
        made.each_ref().map(|buffer| buffer.slice(..));
    let shape = Shape::new(3, 2);
    let buffers =
        MarkovBuffers { embeddings, weights, logits, shape, first_token, tokens, status, scratch };
    let short = MarkovBuffers { scratch: scratch.slice(..4), ..buffers };
    assert_refused(markov.bind(&short), "scratch holds 4 bytes");
    let long = MarkovBuffers { shape: Shape::new(4, 2), ..buffers };
    assert_refused(markov.bind(&long), "steps is 4, past the limit of 3");

    let draft = markov.bind(&buffers).unwrap();
    for (token, expected, flags) in
        [(0, [1, 0, 1], Status::OK), (2, [NONE; 3], Status::BAD_TOKEN), (1, [0, 1, 0], Status::OK)]
    {
        write(first_token, &[token]);
        ENGINE.run(&[&draft]);
        assert_eq!(ENGINE.words(tokens.buffer())[..3], expected);
        assert_eq!(ENGINE.words(status.buffer()), [flags.bits()]);
    }
}

#[test]
fn attention_reads_its_ring_when_it_runs() {
    let attention = ENGINE.context.prepare_attention(AttentionShape::new(2, 2, 8, 3)).unwrap();
    let given =
        [ENGINE.upload(&[[1.0_f32; 4], [4.0; 4], [7.0; 4]]), ENGINE.upload(&[f32::NEG_INFINITY])];
    let made = [16, 8, 16, 4, attention.scratch_bytes()].map(|bytes| ENGINE.buffer(bytes));
    let [kv, sinks] = given.each_ref().map(|buffer| buffer.slice(..));
    let [queries, ring, output, status, scratch] = made.each_ref().map(|buffer| buffer.slice(..));
    let bind = |capacity| {
        let shape = AttentionShape::new(1, 1, 4, capacity);
        let buffers = AttentionBuffers { shape, queries, kv, sinks, ring, output, status, scratch };
        attention.bind(&buffers)
    };
    assert_refused(bind(4), "capacity is 4, past the limit of 3");

    let bound = bind(3).unwrap();
    for (rows, mean, flags) in
        [([0, 2], 2.5, Status::OK), ([3, 1], 0.0, Status::BAD_RING), ([2, 2], 4.0, Status::OK)]
    {
        write(ring, &rows);
        ENGINE.run(&[&bound]);
        let found = ENGINE.context.read::<f32>(output).unwrap();
        assert!(found.iter().all(|value| (value - mean).abs() < 1e-5), "{found:?}");
        assert_eq!(ENGINE.words(status.buffer()), [flags.bits()]);
    }
}

#[test]
fn each_limit_is_named_when_preparing() {
    let (context, weights) = (&ENGINE.context, |rows, width| WeightShape::new(Q8_0, rows, width));
    assert_refused(context.prepare_head(weights(0, 32), 1), "rows is 0");
    assert_refused(context.prepare_head(weights((1 << 28) + 1, 32), 1), "rows is 268435457, past");
    assert_refused(context.prepare_head(weights(1, 65_568), 1), "width is 65568, past");
    assert_refused(
        context.prepare_markov(F32, weights((1 << 20) + 1, 32), 1),
        "rows is 1048577, past",
    );
    assert_refused(context.prepare_markov(F32, weights(1, 32), usize::MAX), "steps is");
    let attention = |[tokens, heads, width, capacity]: [usize; 4]| {
        context.prepare_attention(AttentionShape::new(tokens, heads, width, capacity))
    };
    assert_refused(attention([usize::MAX, 2, 4, 1]), "tokens × heads is");
    assert_refused(attention([0, usize::MAX, 4, 1]), "heads is");
    assert_refused(attention([1, 1, 65_540, 1]), "width is 65540, past");
    assert_refused(attention([1, 1, 4, (1 << 24) + 1]), "capacity is 16777217, past");
}
