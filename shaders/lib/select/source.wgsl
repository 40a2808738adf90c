// What a workgroup selects from, and reading it a round at a time. In a round, a thread has up to
// SPAN octets, THREADS apart: loads coalesce, and neighbouring winners go to different threads.

#import base/fixed
#import base/scratch
#import select/candidates
#import select/chunk_max

// The row's values.
const SOURCE_ROW = 0u;
// Its chunk maxima. They are written by whole tiles, so the last octet is padded.
const SOURCE_MAXIMA = 1u;
// The values of the chunks that are listed in `candidate_keys`.
const SOURCE_LISTED = 2u;
// The first of every `sample_gap()` chunks of values.
const SOURCE_SAMPLE = 3u;

struct Source {
    kind: u32,
    octets: u32,
}

// Past the source's end, it holds padding.
alias Round = array<Octet, SPAN>;

// A row to select from. With ONE_ROUND it is read once, and stays here.
struct Input {
    row: Row,
#if ONE_ROUND
    keys: Round,
#endif
}

fn row_source(row: Row) -> Source {
    return Source(SOURCE_ROW, divide_up(row.length, 8u));
}

fn maxima_source(row: Row) -> Source {
    return Source(SOURCE_MAXIMA, divide_up(row.length, 64u * CHUNK_OCTETS));
}

fn listed_source(chunks: u32) -> Source {
    return Source(SOURCE_LISTED, chunks * CHUNK_OCTETS);
}

fn sample_gap() -> u32 {
    return params.k / SAMPLED_WINNERS;
}

fn sample_source(row: Row) -> Source {
    return Source(SOURCE_SAMPLE, row.length / (8u * CHUNK_OCTETS * sample_gap()) * CHUNK_OCTETS);
}

fn reads_maxima(source: Source) -> bool {
    return CHUNKED == 1u && source.kind == SOURCE_MAXIMA;
}

fn round_octets(source: Source) -> u32 {
    return select(VALUE_SPAN, CHUNK_SPAN, reads_maxima(source)) * THREADS;
}

// Where a source's octet lies among the maxima or in the row.
fn source_place(source: Source, octet: u32) -> u32 {
    if (CHUNKED == 1u && source.kind == SOURCE_LISTED) {
        return candidate_keys[octet / CHUNK_OCTETS] * CHUNK_OCTETS + octet % CHUNK_OCTETS;
    }
    if (SAMPLES == 1u && source.kind == SOURCE_SAMPLE) {
        return octet / CHUNK_OCTETS * CHUNK_OCTETS * sample_gap() + octet % CHUNK_OCTETS;
    }
    return octet;
}

fn load_scratch_octet(first_word: u32, octet: u32) -> Octet {
    let quad = first_word / 4u + 2u * octet;
    return Octet(scratch[quad], scratch[quad + 1u]);
}

fn load_source_octet(row: Row, source: Source, octet: u32) -> Octet {
#if CHUNKED
    if (reads_maxima(source)) {
        return load_scratch_octet(maxima_at(row), octet);
    }
#endif
    return load_octet(row, source_place(source, octet));
}

// For the row or its maxima. Past their end it gives padding.
fn load_source_key(row: Row, source: Source, place: u32) -> u32 {
#if CHUNKED
    if (reads_maxima(source)) {
        let last = 8u * source.octets - 1u;
        return select(KEY_PADDING, scratch_word(maxima_at(row) + min(place, last)), place <= last);
    }
#endif
    return select(KEY_PADDING, load_key(row, min(place, row.length - 1u)), place < row.length);
}

fn load_round(row: Row, source: Source, first: u32) -> Round {
#if CHUNKED
    if (reads_maxima(source)) {
        return load_scratch_round(maxima_at(row), source, first);
    }
#endif
    var keys = Round();
    var raw = array<RawOctet, VALUE_SPAN>();
    var places: array<u32, VALUE_SPAN>;
#unroll step VALUE_SPAN
    let octet = first + step * THREADS + thread;
    places[step] = source_place(source, min(octet, source.octets - 1u));
    if (octet < source.octets) {
        raw[step] = fetch_octet(row, places[step]);
    }
#endunroll
#unroll step VALUE_SPAN
    if (first + step * THREADS + thread < source.octets) {
        keys[step] = decode_octet(row, raw[step], places[step]);
    }
#endunroll
    return keys;
}

fn load_scratch_round(first_word: u32, source: Source, first: u32) -> Round {
    var keys = Round();
    // Under a branch, each load would wait for the one before on RADV.
#unroll step CHUNK_SPAN
    let octet = min(first + step * THREADS + thread, source.octets - 1u);
    keys[step] = load_scratch_octet(first_word, octet);
#endunroll
#unroll step CHUNK_SPAN
    if (first + step * THREADS + thread >= source.octets) {
        keys[step] = Octet();
    }
#endunroll
    return keys;
}

fn open_input(row: Row) -> Input {
#if ONE_ROUND
    return Input(row, load_round(row, row_source(row), 0u));
#else
    return Input(row);
#endif
}

fn round_of(input: Input, source: Source, first: u32) -> Round {
#if ONE_ROUND
    return input.keys;
#else
    return load_round(input.row, source, first);
#endif
}

fn has_round(source: Source, first: u32) -> bool {
    return ONE_ROUND == 0u && first < source.octets;
}

// Whether any thread has an octet at this step of a round.
fn has_step(source: Source, first: u32, step: u32) -> bool {
    return step == 0u || step * THREADS < min(source.octets - first, round_octets(source));
}
