// A row of logits, read as keys.
//
// Every read is inside [first, first + length), which `open_row` keeps within the columns that
// the host checked against the binding, whatever the starts and lengths hold.

#import load/adjusted_load
#if TRANSFORMED
#import base/scratch
#endif

const PER_WORD = 4u / ELEMENT_BYTES;

// An octet as it is fetched.
struct RawOctet {
    words: Octet,
    chunk_bits: ChunkBits,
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
    adjustments: Adjustments,
}

#if IS_TOP_K
// From an entry's first and last words, which for an i32 are one.
fn range_entry(low: i32, last: i32, wide: u32) -> u32 {
    let is_huge = wide == 1u && (last > 0 || low < 0);
    return select(select(u32(low), 0x7FFFFFFFu, is_huge), 0u, last < 0);
}
#endif

fn open_row(index: u32) -> Row {
    var start = 0u;
    var length = params.columns;
#if IS_TOP_K
    if (params.starts_at != NONE) {
        let wide = u32((params.range_flags & STARTS_ARE_WIDE) != 0u);
        let word = params.starts_at + (index << wide);
        start = min(range_entry(starts[word], starts[word + wide], wide), params.columns);
    }
    if (params.lengths_at != NONE) {
        let place = params.sequence_phase + index;
        let sequence = place / params.rows_per_sequence;
        let later_rows = (sequence + 1u) * params.rows_per_sequence - 1u - place;
        let wide = u32((params.range_flags & LENGTHS_ARE_WIDE) != 0u);
        let word = params.lengths_at + (sequence << wide);
        let whole = range_entry(lengths[word], lengths[word + wide], wide);
        let unseen = select(later_rows, start, (params.range_flags & LENGTHS_ARE_ENDS) != 0u);
        length = (whole - min(whole, unseen)) / params.compression;
    }
    length = min(length, params.columns - start);
#endif
    let first = params.logits_at + index * params.stride + start;
    let wide_octets = select(0u, length / 8u, first % (4u * PER_WORD) == 0u);
    let scratch_at = params.scratch_at + index * params.scratch_stride;
    let adjustments = open_adjustments(params.first_row + index, scratch_at);
    return Row(index, first, length, wide_octets, scratch_at, adjustments);
}

#if TRANSFORMED
fn logit_word(at: u32) -> u32 {
    return scratch_word(at);
}

fn logit_quad(quad: u32) -> vec4<u32> {
    return scratch_quad(4u * quad);
}
#else
fn logit_word(at: u32) -> u32 {
    return logits[at];
}

fn logit_quad(quad: u32) -> vec4<u32> {
#if ONE_VIEW
    let at = 4u * quad;
    return vec4(logits[at], logits[at + 1u], logits[at + 2u], logits[at + 3u]);
#else
    return logit_quads[quad];
#endif
}
#endif

fn element_in(word: u32, element: u32) -> u32 {
    return select(word, (word >> (element % 2u * 16u)) & 0xFFFFu, PER_WORD == 2u);
}

fn load_bits(row: Row, column: u32) -> u32 {
    let element = row.first + column;
    return element_in(logit_word(element / PER_WORD), element);
}

fn load_plain_key(row: Row, column: u32) -> u32 {
    return keys_of(key_bits(vec4(load_bits(row, column)))).x;
}

fn load_key(row: Row, column: u32) -> u32 {
    return adjust_key(row.adjustments, load_plain_key(row, column), column);
}

// Fetching is apart from decoding so that several loads can be in flight.
fn fetch_octet(row: Row, octet: u32) -> RawOctet {
    let chunk = octet / CHUNK_OCTETS;
    let chunk_bits = fetch_chunk_bits(row.adjustments, chunk, 8u * octet < row.length);
    var words: Octet;
    if (octet < row.wide_octets) {
        let quad = (row.first / 4u + 2u * octet) / PER_WORD;
        words[0] = logit_quad(quad);
        if (PER_WORD == 1u) {
            words[1] = logit_quad(quad + 1u);
        }
    } else if (8u * octet < row.length) {
#unroll i 8
        let bits = load_bits(row, min(8u * octet + i, row.length - 1u));
        words[i / PER_WORD / 4u][i / PER_WORD % 4u] |= bits << (i % PER_WORD * 16u);
#endunroll
    }
    return RawOctet(words, chunk_bits);
}

// The elements' bits, in the type that keys are made from. Past the row they are any bits.
fn unpack_octet(raw: RawOctet) -> Octet {
    var bits = raw.words;
    if (PER_WORD == 2u) {
        let halves = vec4(0u, 16u, 0u, 16u);
        bits[0] = (raw.words[0].xxyy >> halves) & vec4(0xFFFFu);
        bits[1] = (raw.words[0].zzww >> halves) & vec4(0xFFFFu);
    }
    return Octet(key_bits(bits[0]), key_bits(bits[1]));
}

fn decode_octet(row: Row, raw: RawOctet, octet: u32) -> Octet {
    let bits = unpack_octet(raw);
    let plain = Octet(keys_of(bits[0]), keys_of(bits[1]));
    var keys = adjust_octet(row.adjustments, plain, raw.chunk_bits, octet);
    if (8u * octet + 8u > row.length) {
        let columns = 8u * octet + vec4(0u, 1u, 2u, 3u);
        keys[0] = select(vec4(KEY_PADDING), keys[0], columns < vec4(row.length));
        keys[1] = select(vec4(KEY_PADDING), keys[1], columns + 4u < vec4(row.length));
    }
    return keys;
}

fn load_octet(row: Row, octet: u32) -> Octet {
    return decode_octet(row, fetch_octet(row, octet), octet);
}
