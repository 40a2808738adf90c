// What the block formats share. A piece is WORDS packed words of a block. It holds 4 × WORDS
// weights from each of GROUPS groups, whose columns lie GROUP_GAP quads apart. A format supplies
// its block's size in BLOCK_UNITS and BLOCK_QUADS, and for four rows at a time:
//
// - `load_piece(blocks, piece)`: the piece's bits;
// - `values_of(packed, piece, word, group)` and `group_scale(packed, piece, group)`: the weights of
//   four columns are `values × size + offset`.
//
// Converting an integer is slow on some cards. So two at a time are read as subnormal f16s, and
// `size` makes up for their factor of 2^−24. The host refuses a driver that would flush them.

struct GroupScale {
    size: vec4<f32>,
    offset: vec4<f32>,
}

// Each byte's bits under `mask`, times 2^−24.
fn byte_values(words: vec4<u32>, mask: u32) -> mat4x4<f32> {
    var values: mat4x4<f32>;
#unroll i 2
    let pairs = (words >> vec4(8u * i)) & vec4(mask * 0x10001u);
#unroll row 4
    let pair = unpack2x16float(pairs[row]);
    values[i][row] = pair.x;
    values[i + 2u][row] = pair.y;
#endunroll
#endunroll
    return values;
}

// Each byte's low nibble from one word, and its high one from another. With a mask that the
// compiler cannot see, this stays one instruction.
fn join_nibbles(low: vec4<u32>, high: vec4<u32>) -> vec4<u32> {
    return high ^ ((low ^ high) & vec4(0x0F0F0F0Fu + params.zero));
}

fn low_halves(words: vec4<u32>) -> vec4<f32> {
    var values: vec4<f32>;
#unroll row 4
    values[row] = unpack2x16float(words[row]).x;
#endunroll
    return values;
}

#if UNALIGNED_BLOCKS
// Blocks of Q6_K and Q8_0 are only 2-byte aligned. Places count two bytes.

// The words from `skipped` whole words after each place. It reads one word more, unless these may
// end the buffer.
fn load_words(at: vec4<u32>, skipped: u32, may_end: bool) -> array<vec4<u32>, WORDS> {
    var words: array<vec4<u32>, WORDS>;
    let first = at / 2u + skipped;
    var low = gather(first);
#unroll i WORDS
    let high = gather(first + i + select(vec4(1u), at % 2u, may_end && i + 1u == WORDS));
    words[i] = select(low, (low >> vec4(16u)) | (high << vec4(16u)), at % 2u == vec4(1u));
    low = high;
#endunroll
    return words;
}

// The two bytes there, with anything above them.
fn load_half(at: vec4<u32>, skipped: u32) -> vec4<u32> {
    return gather(at / 2u + skipped) >> (at % 2u * 16u);
}

fn gather(at: vec4<u32>) -> vec4<u32> {
    return vec4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
}
#endif
