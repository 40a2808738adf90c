// What the sampler's survey records of each chunk: one word in each of a few arrays. A long row's
// lie in scratch, and a short row's in workgroup memory. Both have room for whole tiles, whose
// chunks past the row are recorded as padding.

#import base/scratch
#import workgroup/subgroup
#import load/row

// Its best key.
const MAXIMA = 0u;
// A bound on its best noisy score, as `ordered_bits`.
const BOUNDS = 1u;
// Its mass over that of its best token, as a float.
const MASSES = 2u;
// Its best key before any adjustment.
const RAW_MAXIMA = 3u;
// A row that keeps a range has no bounds. The start of a tile's holds its moments.
const MOMENTS = BOUNDS;

#if LONG_ROWS
fn records_at(row: Row, kind: u32) -> u32 {
    let chunks = (row.length + TILE_VALUES - 1u) / TILE_VALUES * (TILE_VALUES / 32u);
    return row.scratch + params.candidates_offset + kind * chunks;
}

fn load_records(row: Row, kind: u32, quad: u32) -> vec4<u32> {
    return scratch_quad(records_at(row, kind) + 4u * quad);
}
#else
// A large batch runs more rows at once for each kind that it can leave out.
const KINDS = select(select(MASSES, MAXIMA, ONLY_SMALL_K == 1u), RAW_MAXIMA, LOG_PROBS == 1u) + 1u;

var<workgroup> records: array<u32, KINDS * LISTED_CHUNKS>;

fn load_records(row: Row, kind: u32, quad: u32) -> vec4<u32> {
    let at = kind * LISTED_CHUNKS + 4u * quad;
    return vec4(records[at], records[at + 1u], records[at + 2u], records[at + 3u]);
}
#endif

fn store_record(row: Row, kind: u32, octet: u32, record: u32) {
#if !LONG_ROWS
    records[kind * LISTED_CHUNKS + octet / CHUNK_OCTETS] = record;
#else
#if !SCRATCH_QUADS
#if !SCRATCH_ATOMICS
    scratch[records_at(row, kind) + octet / CHUNK_OCTETS] = record;
#endif
#endif
#endif
}

fn record_raw_maximum(row: Row, octet: u32, keys: Octet) {
    let best = quad_max(octet_max(keys));
    if (thread % CHUNK_OCTETS == 0u) {
        store_record(row, RAW_MAXIMA, octet, best);
    }
}

fn maxima_of(row: Row) -> u32 {
    return select(RAW_MAXIMA, MAXIMA, row.adjustments.are_on | (MASKED + ADJUSTED == 0u));
}

fn record_quads(row: Row) -> u32 {
    return (row.length + 127u) / 128u;
}

#if RECORD_SPAN
// In a round, a thread has RECORD_SPAN quads of records in flight, THREADS apart.
alias Records = array<vec4<u32>, RECORD_SPAN>;

const ROUND_QUADS = RECORD_SPAN * THREADS;

// Past the row they are 0. Under a branch, each load would wait for the one before on RADV.
fn load_record_round(row: Row, kind: u32, first: u32) -> Records {
    var own: Records;
#unroll step RECORD_SPAN
    let quad = first + step * THREADS + thread;
    let words = load_records(row, kind, min(quad, record_quads(row) - 1u));
    own[step] = select(vec4(0u), words, quad < record_quads(row));
#endunroll
    return own;
}

// Whether any thread has a quad at this step of a round.
fn has_records(row: Row, first: u32, step: u32) -> bool {
    return (step == 0u) | (first + step * THREADS < record_quads(row));
}

// The chunk of one of this thread's records in a round.
fn chunk_of(first: u32, record: u32) -> u32 {
    return 4u * (first + record / 4u * THREADS + thread) + record % 4u;
}
#endif
