// What the block formats share. A piece is WORDS packed words of a block. It holds 4 × WORDS
// weights from each of GROUPS groups, whose columns lie GROUP_GAP quads apart. A format supplies
// its block's size in BLOCK_UNITS and BLOCK_QUADS, and for four rows at a time:
//
// - `load_piece(blocks, piece)`: the piece's bits, untouched so that nothing waits for them yet;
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

fn widen_quad(words: vec2<u32>, is_f16: bool) -> vec4<f32> {
    let as_bf16 = bitcast<vec4<f32>>((words.xxyy << vec4(16u, 0u, 16u, 0u)) & vec4(0xFFFF0000u));
    return select(as_bf16, vec4(unpack2x16float(words.x), unpack2x16float(words.y)), is_f16);
}

#if UNALIGNED_BLOCKS
// Blocks of Q4_0, Q6_K and Q8_0 are only 2-byte aligned. Places count two bytes.

// WORDS words of four rows, within the aligned ones that were loaded.
struct Run {
    aligned: array<vec4<u32>, WORDS + 1u>,
    places: vec4<u32>,
}

// From `skipped` whole words after each place. It reads one word more, unless these may end the buffer.
fn load_run(at: vec4<u32>, skipped: u32, may_end: bool) -> Run {
    var run: Run;
    run.places = at;
#unroll i WORDS
    run.aligned[i] = gather(at / 2u + skipped + i);
#endunroll
    run.aligned[WORDS] = gather(at / 2u + skipped + WORDS - select(vec4(0u), ~at & vec4(1u), may_end));
    return run;
}

fn word_of(run: Run, word: u32) -> vec4<u32> {
    let low = run.aligned[word];
    let joined = (low >> vec4(16u)) | (run.aligned[word + 1u] << vec4(16u));
    return select(low, joined, run.places % 2u == vec4(1u));
}

// The f16 at each place, from the aligned word that holds it.
fn half_at(words: vec4<u32>, places: vec4<u32>) -> vec4<f32> {
    var values: vec4<f32>;
#unroll row 4
    values[row] = unpack2x16float(words[row] >> (places[row] % 2u * 16u)).x;
#endunroll
    return values;
}

fn gather(at: vec4<u32>) -> vec4<u32> {
    return vec4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
}
#endif
