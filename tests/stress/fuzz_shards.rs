//! The steps of a split vocabulary, fuzzed. Garbage would get no further than the records' headers, so what is
//! gathered is real records, of which half are then damaged.

use wavepick::{ElementType, Exchange, NONE, SamplerOptions, Shape, Shard, SlotCapacity, TopK};

use crate::fuzz::{RIG, fuzz};
use crate::pool::{Pool, Use::*};
use crate::requests::any_request;
use crate::rig::BufferSlice;
use crate::rig::gpu::{Bound, SamplerBuffers, TopKBuffers};

const ROWS: usize = 4;
const VOCABULARY: usize = 5000;
/// The second shard is unaligned, and padded.
const COLUMNS: usize = 2601;
const ELEMENT: ElementType = ElementType::F16;

fn shards() -> [Shard; 2] {
    [0, COLUMNS].map(|first| Shard::new(first, VOCABULARY, 2).widest(COLUMNS))
}

/// The records that `step(round, rank, [logits, record, gathered, scratch, outputs])` writes in each round, end to end.
fn real_records(
    pool: &mut Pool,
    (bytes, scratch, rounds): (u64, u64, usize),
    step: impl Fn(usize, usize, [BufferSlice; 5]) -> wavepick::Result<Bound>,
) -> Vec<u32> {
    let context = &RIG.context;
    let finite = Vec::from_iter((0..ROWS * COLUMNS).map(|_| pool.rng.u16(..0x4800)));
    let (logits, mut all) = (context.upload(&finite).unwrap(), Vec::new());
    let [first, second, gathered, scratch, outputs] =
        [bytes, bytes, 2 * bytes, scratch, 1 << 16].map(|own| context.create_buffer(own).unwrap());
    for round in 0..rounds {
        all.clear();
        for (rank, record) in [&first, &second].into_iter().enumerate() {
            let ranges = [&logits, record, &gathered, &scratch, &outputs].map(|own| own.slice(..));
            context.run(&[step(round, rank, ranges).unwrap()]).unwrap();
            all.extend(context.read::<u32>(record.slice(..)).unwrap());
        }
        context.write(gathered.slice(..), &all).unwrap();
    }
    all
}

fn place_gathered(pool: &mut Pool, mut records: Vec<u32>) -> usize {
    pool.is_undefined = pool.rng.bool();
    for _ in 0..if pool.is_undefined { pool.size(40).min(40) } else { 0 } {
        // Most of what counts lies near a record's start.
        let start = records.len() / (2 * ROWS) * pool.rng.usize(..2 * ROWS);
        let place = (start + 1 + pool.size(600) % 600) % records.len();
        let any = pool.rng.u32(..);
        records[place] = pool.rng.choice([0, 300, VOCABULARY as u32, NONE, any]).unwrap();
    }
    let number = pool.place(Input, records.len() as u64, 4);
    pool.given = Some((number, records));
    number
}

#[test]
fn top_k() {
    let (largest, k) = (Shape::new(ROWS, COLUMNS), 7);
    let options = TopK::new(k).values(true).log_sum_exp(0.5);
    let ranks = shards()
        .map(|own| RIG.context.prepare_shard_top_k(ELEMENT, largest, &options, own).unwrap());
    let (bytes, scratch) = (ranks[0].record_bytes(ROWS), ranks[0].scratch_bytes());
    fuzz(|pool| {
        let records = real_records(
            pool,
            (bytes, scratch, 1),
            |_, rank, [logits, record, _, scratch, out]| {
                let buffers = TopKBuffers::new(logits, largest, out).values(out).log_sum_exp(out);
                ranks[rank].bind(&buffers.scratch(scratch).offer(record))
            },
        );
        let (rank, merges) = (pool.rng.usize(..2), pool.rng.bool());
        let rows = if pool.rng.bool() { ROWS } else { pool.size(ROWS) };
        let (shape, extent) = pool.matrix(rows, COLUMNS);
        let gathered = place_gathered(pool, records);
        let [indices, values, sums, status] = [k, k.div_ceil(2), 2, 1]
            .map(|words| pool.place(Output, rows.saturating_mul(words) as u64, 4));
        let record = pool.place(Output, ranks[rank].record_bytes(rows) / 4, 4);
        let (scratch, logits) =
            (pool.place(Scratch, scratch.div_ceil(16), 16), pool.place(Input, extent, 2));
        pool.try_call(&RIG, |at| {
            let buffers = TopKBuffers::new(at[logits], shape, at[indices]).scratch(at[scratch]);
            let buffers = buffers.values(at[values]).log_sum_exp(at[sums]);
            ranks[rank].bind(&match merges {
                true => buffers.merge(at[gathered], at[status]),
                false => buffers.offer(at[record]),
            })
        })
    });
}

fn in_round<'a>(
    round: usize,
    exchange: Exchange,
    buffers: SamplerBuffers<'a>,
    [record, gathered]: [BufferSlice<'a>; 2],
) -> SamplerBuffers<'a> {
    match round {
        0 => buffers.offer(record),
        _ if round < exchange.gathers() => buffers.weigh(record, gathered),
        _ => buffers.merge(gathered),
    }
}

fn fuzz_sampler(exchange: Exchange) {
    let largest = Shape::new(ROWS, COLUMNS);
    let options =
        SamplerOptions::new().masks(true).bias_and_penalties(true).log_probs(3).chain(false);
    let ranks = shards().map(|own| {
        RIG.context
            .prepare_sampler(ELEMENT, largest, &options.clone().shard(own, exchange))
            .unwrap()
    });
    let capacity = SlotCapacity::new().history(16).bias(8).stop_tokens(2);
    let slots = RIG.context.create_slots(ROWS, capacity).unwrap();
    let scratch = ranks[0].scratch_bytes().max(ranks[1].scratch_bytes());
    fuzz(|pool| {
        for slot in 0..ROWS {
            let request = any_request(&mut pool.rng, VOCABULARY, true);
            slots.write(slot, &request).or_else(|_| slots.clear(slot)).unwrap();
        }
        let (rank, round) = (pool.rng.usize(..2), pool.rng.usize(..=exchange.gathers()));
        let sizes = (ranks[0].record_bytes(ROWS), scratch, round.max(1));
        let records =
            real_records(pool, sizes, |round, rank, [logits, record, all, scratch, out]| {
                let buffers = SamplerBuffers::new(logits, largest, &slots, out).scratch(scratch);
                ranks[rank].bind(&in_round(round, exchange, buffers, [record, all]))
            });
        let rows = if pool.rng.u8(..4) > 0 { ROWS } else { pool.size(ROWS) };
        let (shape, extent) = pool.matrix(rows, COLUMNS);
        let (has_masks, mask_width) = (pool.rng.bool(), pool.size(VOCABULARY / 30));
        let (mask_shape, mask_extent) = pool.matrix(rows, mask_width);
        let gathered = place_gathered(pool, records);
        let results = pool.place(Output, ranks[rank].result_bytes() / 4, 4);
        let masks = pool.place(Input, mask_extent, 4);
        let record = pool.place(Output, ranks[rank].record_bytes(rows) / 4, 4);
        let (scratch, logits) =
            (pool.place(Scratch, scratch.div_ceil(16), 16), pool.place(Input, extent, 2));
        pool.try_call(&RIG, |at| {
            let buffers = SamplerBuffers::new(at[logits], shape, &slots, at[results]);
            let buffers = if has_masks { buffers.masks(at[masks], mask_shape) } else { buffers };
            let sent = [at[record], at[gathered]];
            ranks[rank].bind(&in_round(round, exchange, buffers.scratch(at[scratch]), sent))
        })
    });
}

#[test]
#[cfg_attr(
    not(feature = "hip-tests"),
    ignore = "lavapipe takes a minute to compile it, so scripts/check-all runs it"
)]
fn sampling() {
    fuzz_sampler(Exchange::Masses);
    fuzz_sampler(Exchange::Logits);
}
