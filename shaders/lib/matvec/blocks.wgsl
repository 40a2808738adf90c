// What the block formats share. A piece is WORDS packed words of a block. It holds 4 × WORDS
// weights from each of GROUPS groups, whose columns lie GROUP_GAP quads apart. A format supplies
// its block's size in BLOCK_UNITS and BLOCK_QUADS, and for four rows at a time:
//
// - `load_piece(blocks, piece)`: the piece's bits;
// - `values_of(packed, piece, word, group)` and `step_of(packed, piece, group)`: the weights of
//   four columns are `values × size + offset`.
//
// Converting an integer is slow on some cards. So two at a time are read as subnormal f16s, and
// `size` makes up for their factor of 2^−24. The host refuses a driver that would flush them.

#if IS_Q8_0
#import matvec/q8_0
#else
#if IS_Q6_K
#import matvec/q6_k
#else
#import matvec/q4_k
#endif
#endif

const QUADS = GROUPS * WORDS;
const BLOCK_PIECES = BLOCK_QUADS / QUADS;

struct Step {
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
