// What a workgroup selects from, and reading it a round at a time. In a round, a thread has up to
// SPAN octets, THREADS apart: loads coalesce, and neighbouring winners go to different threads.

#import select/candidates

// The row's values.
const SOURCE_ROW = 0u;
// Its run maxima. They are written by whole tiles, so the last octet is padded.
const SOURCE_MAXIMA = 1u;
// The values of the runs that are listed in `list_keys`.
const SOURCE_LISTED = 2u;
// The first of every `sample_gap()` runs of values.
const SOURCE_SAMPLE = 3u;

struct Source {
    kind: u32,
    octets: u32,
}

// Past the source's end, it holds padding.
alias Round = array<Octet, SPAN>;

fn row_source() -> Source {
    return Source(SOURCE_ROW, divide_up(row.length, 8u));
}

fn maxima_source() -> Source {
    return Source(SOURCE_MAXIMA, divide_up(row.length, 64u * RUN_OCTETS));
}

fn listed_source(runs: u32) -> Source {
    return Source(SOURCE_LISTED, runs * RUN_OCTETS);
}

fn sample_gap() -> u32 {
    return params.k / SAMPLED_WINNERS;
}

fn sample_source() -> Source {
    return Source(SOURCE_SAMPLE, row.length / (8u * RUN_OCTETS * sample_gap()) * RUN_OCTETS);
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
        return list_keys[octet / RUN_OCTETS] * RUN_OCTETS + octet % RUN_OCTETS;
    }
    if (SAMPLES == 1u && source.kind == SOURCE_SAMPLE) {
        return octet / RUN_OCTETS * RUN_OCTETS * sample_gap() + octet % RUN_OCTETS;
    }
    return octet;
}

fn load_run_octet(first_word: u32, octet: u32) -> Octet {
    let quad = first_word / 4u + 2u * octet;
    return Octet(scratch[quad], scratch[quad + 1u]);
}

fn load_source_octet(source: Source, octet: u32) -> Octet {
    if (reads_maxima(source)) {
        return load_run_octet(maxima_at(), octet);
    }
    return load_octet(source_place(source, octet));
}

// For the row or its maxima. Past their end it gives padding.
fn load_source_key(source: Source, place: u32) -> u32 {
    if (reads_maxima(source)) {
        let last = 8u * source.octets - 1u;
        return select(KEY_PADDING, scratch_word(maxima_at() + min(place, last)), place <= last);
    }
    return select(KEY_PADDING, load_key(min(place, row.length - 1u)), place < row.length);
}

fn load_round(source: Source, first: u32) -> Round {
    if (reads_maxima(source)) {
        return load_run_keys(maxima_at(), source, first);
    }
    var keys = Round();
    var raw = array<RawOctet, VALUE_SPAN>();
    var places: array<u32, VALUE_SPAN>;
#unroll step VALUE_SPAN
    let octet = first + step * THREADS + thread;
    places[step] = source_place(source, min(octet, source.octets - 1u));
    if (octet < source.octets) {
        raw[step] = fetch_octet(places[step]);
    }
#endunroll
#unroll step VALUE_SPAN
    if (first + step * THREADS + thread < source.octets) {
        keys[step] = decode_octet(raw[step], places[step]);
    }
#endunroll
    return keys;
}

fn load_run_keys(first_word: u32, source: Source, first: u32) -> Round {
    var keys = Round();
    // Under a branch, each load would wait for the one before on RADV.
#unroll step CHUNK_SPAN
    let octet = min(first + step * THREADS + thread, source.octets - 1u);
    keys[step] = load_run_octet(first_word, octet);
#endunroll
#unroll step CHUNK_SPAN
    if (first + step * THREADS + thread >= source.octets) {
        keys[step] = Octet();
    }
#endunroll
    return keys;
}

// With ONE_ROUND, the row is read once, and stays here.
var<private> only_round: Round;

fn round_of(source: Source, first: u32) -> Round {
#if ONE_ROUND
    return only_round;
#else
    return load_round(source, first);
#endif
}

fn only_round_has_nan() -> bool {
    var found = false;
#if ONE_ROUND
#unroll step SPAN
    found |= octet_has_nan(only_round[step]);
#endunroll
#endif
    return found;
}

fn has_round(source: Source, first: u32) -> bool {
    return ONE_ROUND == 0u && first < source.octets;
}

// Whether any thread has an octet at this step of a round.
fn has_step(source: Source, first: u32, step: u32) -> bool {
    return step == 0u || step * THREADS < min(source.octets - first, round_octets(source));
}
