// Q4_K, and Q5_K. Places count 16 bytes. A block is a header of scales and minima,
// for Q5_K 32 bytes of fifth bits, and four slices of 32 bytes whose nibbles hold two groups each.

#import matvec/blocks

const GROUP_GAP = 8u;
const NIBBLES_AT = select(1u, 3u, IS_Q5_K == 1u);
const BLOCK_UNITS = NIBBLES_AT + 8u;
const BLOCK_QUADS = 64u;

struct Packed {
    header: array<vec4<u32>, 4>,
    nibbles: array<vec4<u32>, WORDS>,
#if IS_Q5_K
    fifth_bits: array<vec4<u32>, WORDS>,
#endif
}

fn slice_of(piece: u32) -> u32 {
    return piece * WORDS / 8u;
}

fn load_aligned(at: vec4<u32>) -> array<vec4<u32>, WORDS> {
    var words: array<vec4<u32>, WORDS>;
#unroll row 4
#unroll q WORD_QUADS
    let quad = weights[at[row] + q];
#unroll i 4
    words[4u * q + i][row] = quad[i];
#endunroll
#endunroll
#endunroll
    return words;
}

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    let first = piece * WORDS / 4u;
    var packed: Packed;
#unroll row 4
    let header = weights[blocks[row]];
#unroll i 4
    packed.header[i][row] = header[i];
#endunroll
#endunroll
    packed.nibbles = load_aligned(blocks + NIBBLES_AT + first);
#if IS_Q5_K
    packed.fifth_bits = load_aligned(blocks + 1u + first % 2u);
#endif
    return packed;
}

// The slice's two scales and then its two minima, in the low six bits of a byte each. An early
// slice has them in words 1 and 2. A late one has four bits in word 3, and two atop the early
// slices'.
fn scales_and_minima(header: array<vec4<u32>, 4>, slice: u32) -> vec4<u32> {
    let shift = vec4(16u * (slice % 2u));
    let early = ((header[1] >> shift) & vec4(0xFFFFu)) | ((header[2] >> shift) << vec4(16u));
    let nibbles = (header[3] >> shift) & vec4(0xFFFFu);
    let late = nibbles | ((nibbles >> vec4(4u)) << vec4(16u));
    return join_nibbles(select(early, late, slice >= 2u), early >> vec4(slice / 2u * 2u));
}

fn group_scale(packed: Packed, piece: u32, group: u32) -> GroupScale {
    let both = scales_and_minima(packed.header, slice_of(piece)) >> vec4(8u * group);
    // Q4_K's high nibbles stay where they are, 16 times too large.
    let to_size = select(0x1p48f, 0x1p44f, group == 1u && IS_Q5_K == 0u);
    var scale: GroupScale;
#unroll row 4
    let pair = unpack2x16float(packed.header[0][row]) * unpack2x16float(both[row] & 0x3F003Fu);
    scale.size[row] = pair.x * to_size;
    scale.offset[row] = pair.y * -0x1p24f;
#endunroll
    return scale;
}

fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
#if IS_Q5_K
    let high = (packed.fifth_bits[word] >> vec4(2u * slice_of(piece))) << vec4(4u - group);
    return byte_values(join_nibbles(packed.nibbles[word] >> vec4(4u * group), high), 0x1Fu);
#else
    return byte_values(packed.nibbles[word], 0xFu << (4u * group));
#endif
}
