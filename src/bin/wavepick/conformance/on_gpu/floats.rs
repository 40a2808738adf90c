//! Runs a case of the head, the Markov draft or attention.

use wavepick::dispatch::{AttentionBuffers, Gpu, HeadBuffers, MarkovBuffers};
use wavepick::{AttentionShape, HeadOptions, Result, Shape, SlotCapacity, Status};

use super::Run;
use super::memory::{GUARD, Memory};
use crate::conformance::answer::{Answer, Failure};
use crate::conformance::floats::{AttentionInputs, HeadInputs, MarkovInputs, Noise};

/// Bytes of all ones read as NaN scales.
fn misaligned(bytes: &[u8], by: usize) -> Vec<u8> {
    [&vec![0xFF; by], bytes].concat()
}

/// The whole batch, and then each token by itself, in one submit.
pub(super) async fn head<G: Gpu>(run: &Run<'_, G>, inputs: &HeadInputs) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let HeadInputs { weights, products, cuts, misalignment, gap } = inputs;
    let (tokens, rows) = (case.matrix.shape.rows, weights.shape.rows);
    let options = HeadOptions::new().hidden(case.matrix.element).products(*products);
    let head = context.prepare_head_with(weights.shape, tokens, &options)?;
    let edges = [&[0], &cuts[..], &[weights.bytes.len()]].concat();
    let cut = |edge: &[usize]| misaligned(&weights.bytes[edge[0]..edge[1]], *misalignment);
    let ranges: Vec<_> = edges.windows(2).map(cut).collect();
    let ranges: Vec<_> = ranges.iter().map(Vec::as_slice).collect();
    let shape = Shape::new(tokens, rows).with_stride(rows + gap).with_offset(*gap);
    let outputs = [4 * shape.extent() as usize, 4 * tokens * rows];
    let memory = Memory::new(run, &ranges, &outputs, 0)?;

    let bind = |hidden, output, shape| {
        let weights = (0..ranges.len()).map(|range| memory.input_from(range, *misalignment));
        head.bind(&HeadBuffers::new(weights, hidden, memory.output(output), shape))
    };
    let mut work = vec![bind(memory.logits(), 0, shape)?];
    for token in 0..tokens {
        let hidden = memory.logits_from(case.matrix.element.bytes() * token * weights.shape.width);
        work.push(bind(hidden, 1, Shape::new(1, rows).with_offset(token * rows))?);
    }
    memory.run_work(&work).await?;
    let mut answer =
        Answer { alone: context.read_async(memory.output(1)).await?, ..Answer::default() };
    for row in context.read_async::<f32>(memory.output(0)).await?.chunks(rows + gap) {
        if row[..*gap].iter().any(|value| value.to_le_bytes() != [GUARD; 4]) {
            return Err(Failure::Fault("bytes between the rows of logits changed".into()));
        }
        answer.floats.extend(&row[*gap..]);
    }
    Ok(answer)
}

pub(super) async fn markov<G: Gpu>(
    run: &Run<'_, G>,
    inputs: &MarkovInputs,
) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let MarkovInputs { embeddings, weights, first_token, noise, misalignment } = inputs;
    let shape = case.matrix.shape;
    let most_steps = case.device.prepared_for.unwrap_or(shape).rows;
    let markov = context.prepare_markov(case.matrix.element, weights.shape, most_steps)?;
    let [w1, w2] = [embeddings, weights].map(|matrix| misaligned(&matrix.bytes, *misalignment));
    let given = [&w1[..], &w2, &first_token.to_le_bytes()];
    let outputs = [4 * shape.rows, 4].repeat(2);
    let memory = Memory::new(run, &given, &outputs, markov.scratch_bytes())?;

    // The slots on both sides stay empty.
    let slots = context.create_slots(3, SlotCapacity::new())?;
    if let Noise::Of(request) = noise {
        slots.write(1, &request.build())?;
    }
    let [embeddings, weights] = [0, 1].map(|matrix| memory.input_from(matrix, *misalignment));
    let (logits, first_token) = (memory.logits(), memory.input(2));
    let (tokens, status, scratch) = (memory.output(0), memory.output(1), memory.scratch());
    let buffers =
        MarkovBuffers { embeddings, weights, logits, shape, first_token, tokens, status, scratch };
    let in_buffer = match noise {
        Noise::None => markov.bind(&buffers)?,
        _ => markov.bind_with_noise_of(&buffers, &slots, 1)?,
    };
    let (first_token, tokens, status) = (inputs.first_token, memory.output(2), memory.output(3));
    let buffers =
        MarkovBuffers { embeddings, weights, logits, shape, first_token, tokens, status, scratch };
    let by_value = match noise {
        Noise::None => markov.bind_by_value(&buffers),
        _ => markov.bind_by_value_with_noise_of(&buffers, &slots, 1),
    };
    let (indices, status) = both_ways(run, &memory, in_buffer, by_value).await?;
    Ok(Answer { indices, status, ..Answer::default() })
}

pub(super) async fn attention<G: Gpu>(
    run: &Run<'_, G>,
    inputs: &AttentionInputs,
) -> Result<Answer, Failure> {
    let context = &run.context;
    let AttentionInputs { shape, kv, sinks, ring, largest_capacity } = inputs;
    let attention =
        context.prepare_attention(AttentionShape { capacity: *largest_capacity, ..*shape })?;
    let given = [bytemuck::cast_slice(kv), bytemuck::cast_slice(sinks), bytemuck::cast_slice(ring)];
    let outputs = [4 * shape.tokens * shape.heads * shape.width, 4].repeat(2);
    let memory = Memory::new(run, &given, &outputs, attention.scratch_bytes())?;

    let [kv, sinks, ring] = [0, 1, 2].map(|input| memory.input(input));
    let (shape, queries) = (*shape, memory.logits());
    let (output, status, scratch) = (memory.output(0), memory.output(1), memory.scratch());
    let buffers = AttentionBuffers { shape, queries, kv, sinks, ring, output, status, scratch };
    let in_buffer = attention.bind(&buffers)?;
    let (ring, output, status) = (inputs.ring, memory.output(2), memory.output(3));
    let buffers = AttentionBuffers { shape, queries, kv, sinks, ring, output, status, scratch };
    let (words, status) =
        both_ways(run, &memory, in_buffer, attention.bind_by_value(&buffers)).await?;
    Ok(Answer { floats: bytemuck::cast_vec(words), status, ..Answer::default() })
}

/// Each binding has an output and a status. A value from the host gives the same as one in a buffer,
/// or is refused where that value gives a status.
async fn both_ways<G: Gpu>(
    run: &Run<'_, G>,
    memory: &Memory<'_, G>,
    in_buffer: G::Bound,
    by_value: Result<G::Bound>,
) -> Result<(Vec<u32>, Status), Failure> {
    let work = Vec::from_iter([in_buffer].into_iter().chain(by_value.clone()));
    memory.run_work(&work).await?;
    let read = async |output: usize| -> Result<_> {
        let status = Status::from_bits(run.context.read_async(memory.output(output + 1)).await?[0]);
        Ok((run.context.read_async::<u32>(memory.output(output)).await?, status))
    };
    let found = read(0).await?;
    let is_seen_by_host = ![Status::OK, Status::BAD_SETTINGS].contains(&found.1);
    let agrees = if is_seen_by_host { by_value.is_err() } else { read(2).await? == found };
    agrees.then_some(found).ok_or_else(|| Failure::Fault("by value it gives another result".into()))
}
