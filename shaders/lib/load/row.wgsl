// The row that this workgroup works on, read as octets: eight keys from a multiple of eight.
//
// Every read is inside [first, first + length), which `open_row` keeps within the columns that
// the host checked against the binding, whatever the starts and lengths hold.

#import base/params
#import workgroup/subgroup
#import base/key
#import load/adjusted_load

const PER_WORD = 4u / ELEMENT_BYTES;
// A run is the 32 values that one maximum stands for.
const RUN_OCTETS = 4u;

alias Octet = array<vec4<u32>, 2>;

// An octet as it is fetched.
struct RawOctet {
    words: Octet,
    changes: Changes,
}

struct Row {
    // Within the part of the batch that the dispatch covers.
    index: u32,
    first: u32,
    length: u32,
    // Octets below this are whole and aligned.
    wide_octets: u32,
    // The row's first word of scratch.
    scratch: u32,
}

var<private> row: Row;

fn open_row(invocation: Invocation) {
    enter(invocation);
    open_row_at(invocation.group.y);
}

fn open_row_at(index: u32) {
    var start = 0u;
    var length = params.columns;
#if IS_TOP_K
    if (params.starts_at != NONE) {
        start = min(u32(max(starts[params.starts_at + index], 0)), params.columns);
    }
    if (params.lengths_at != NONE) {
        let place = params.sequence_phase + index;
        let sequence = place / params.rows_per_sequence;
        let later_rows = (sequence + 1u) * params.rows_per_sequence - 1u - place;
        let whole = u32(max(lengths[params.lengths_at + sequence], 0));
        length = (whole - min(whole, later_rows)) / params.compression;
    }
    length = min(length, params.columns - start);
#endif
    let first = params.logits_at + index * params.stride + start;
    let wide_octets = select(0u, length / 8u, first % (4u * PER_WORD) == 0u);
    let scratch_at = params.scratch_at + index * params.scratch_stride;
    row = Row(index, first, length, wide_octets, scratch_at);
    open_overlay(batch_row(), scratch_at);
}

fn batch_row() -> u32 {
    return params.first_row + row.index;
}

// The first word of the row's run maxima in scratch.
fn maxima_at() -> u32 {
    return row.scratch + params.list_offset;
}

fn load_bits(column: u32) -> u32 {
    let element = row.first + column;
    let word = logits[element / PER_WORD];
    return select(word, (word >> (element % 2u * 16u)) & 0xFFFFu, PER_WORD == 2u);
}

fn load_key(column: u32) -> u32 {
    return overlaid_key(keys_of(key_bits(vec4(load_bits(column)))).x, column);
}

// Fetching is apart from decoding so that several loads can be in flight.
fn fetch_octet(octet: u32) -> RawOctet {
    let changes = fetch_changes(octet / RUN_OCTETS, 8u * octet < row.length);
    var words: Octet;
    if (octet < row.wide_octets) {
        let quad = (row.first / 4u + 2u * octet) / PER_WORD;
        words[0] = logit_quads[quad];
        if (PER_WORD == 1u) {
            words[1] = logit_quads[quad + 1u];
        }
    } else if (8u * octet < row.length) {
#unroll i 8
        let bits = load_bits(min(8u * octet + i, row.length - 1u));
        words[i / PER_WORD / 4u][i / PER_WORD % 4u] |= bits << (i % PER_WORD * 16u);
#endunroll
    }
    return RawOctet(words, changes);
}

fn decode_octet(raw: RawOctet, octet: u32) -> Octet {
    var bits = raw.words;
    if (PER_WORD == 2u) {
        let halves = vec4(0u, 16u, 0u, 16u);
        bits[0] = (raw.words[0].xxyy >> halves) & vec4(0xFFFFu);
        bits[1] = (raw.words[0].zzww >> halves) & vec4(0xFFFFu);
    }
    let plain = Octet(keys_of(key_bits(bits[0])), keys_of(key_bits(bits[1])));
    var keys = overlaid_octet(plain, raw.changes, octet);
    if (8u * octet + 8u > row.length) {
        let columns = 8u * octet + vec4(0u, 1u, 2u, 3u);
        keys[0] = select(vec4(KEY_PADDING), keys[0], columns < vec4(row.length));
        keys[1] = select(vec4(KEY_PADDING), keys[1], columns + 4u < vec4(row.length));
    }
    return keys;
}

fn load_octet(octet: u32) -> Octet {
    return decode_octet(fetch_octet(octet), octet);
}

fn octet_max(keys: Octet) -> u32 {
    let four = max(keys[0], keys[1]);
    return max(max(four.x, four.y), max(four.z, four.w));
}

fn octet_min(keys: Octet) -> u32 {
    let four = min(keys[0], keys[1]);
    return min(min(four.x, four.y), min(four.z, four.w));
}

fn octet_has_nan(keys: Octet) -> bool {
    return any((keys[0] == vec4(KEY_NAN)) | (keys[1] == vec4(KEY_NAN)));
}

// This thread's share of the row's best key, and of whether it holds a NaN.
fn own_summary() -> vec2<u32> {
    var summary = vec2(0u);
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        let keys = load_octet(octet);
        summary = max(summary, vec2(octet_max(keys), u32(octet_has_nan(keys))));
    }
    return summary;
}
