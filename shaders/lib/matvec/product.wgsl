// Weights times TOKEN_TILE vectors, for the 4 × WARPS rows of a workgroup.
//
// A logical warp takes four rows, and each lane the same piece of all four. So every value here is
// a vec4 over rows, and one read of a vector serves four weights. No weight is dequantised: a group
// adds `size × Σ value × x + offset × Σ x`. For each round of pieces, the workgroup stages the
// vectors' columns in the order in which lanes read them, and each group's Σ x.
//
// A row or a block past the end is read as the last one, and such a block is multiplied by zeros.

#import matvec/logical_warp
#import matvec/formats
#if IS_HEAD
#import matvec/hidden
#endif

const QUADS = GROUPS * WORDS;
const ROUND_BLOCKS = WARP_LANES / BLOCK_PIECES;
const ROUND_QUADS = WARP_LANES * QUADS;
// An odd distance keeps lanes in different banks.
const PIECE_CELLS = QUADS + 1u;

var<workgroup> group_sums: array<f32, GROUPS * TOKEN_TILE * WARP_LANES>;

// The head's hidden states, or the draft's one embedding.
fn vector_quad(token: u32, quad: u32) -> vec4<f32> {
#if IS_HEAD
    return widen_hidden(load_hidden(token, quad));
#else
    return bitcast<vec4<f32>>(scratch[params.scratch_at / 4u + quad]);
#endif
}

// The products as `warp_sums` hands them out.
fn product(thread: u32, first_token: u32, first_row: u32, rows: u32) -> vec4<f32> {
    let warp = thread / WARP_LANES;
    let lane = thread % WARP_LANES;
    let own_rows = min(first_row + 4u * warp + vec4(0u, 1u, 2u, 3u), vec4(rows - 1u));
    let starts = params.weights_at + own_rows * params.row_units;
    let last_block = params.width / (4u * BLOCK_QUADS) - 1u;
    let own_block = lane / BLOCK_PIECES;
    let piece = lane % BLOCK_PIECES;
    // A round's loads end the round before it, or the compiler would move them past the barriers.
    var packed = load_piece(starts + min(own_block, last_block) * BLOCK_UNITS, piece);
    var sums = Sums();
    var first = 0u;
    loop {
        stage_vectors(thread, first_token, first);
        add_piece(&sums, packed, piece, lane);
        first += ROUND_BLOCKS;
        if (first > last_block) {
            break;
        }
        packed = load_piece(starts + min(first + own_block, last_block) * BLOCK_UNITS, piece);
    }
    return warp_sums(sums, thread, warp, lane);
}

// A thread takes the same quad of each token that it fetches. ROUND_QUADS divides THREADS.
fn stage_vectors(thread: u32, first_token: u32, first_block: u32) {
    const TOKENS_A_TURN = THREADS / ROUND_QUADS;
    let own_token = select(thread / ROUND_QUADS, 0u, TOKENS_A_TURN == 1u);
    let own_quad = thread % ROUND_QUADS;
    let quad = first_block * BLOCK_QUADS + own_quad;
    var fetched: array<vec4<f32>, FETCHES>;
    if (4u * quad < params.width) {
#unroll turn FETCHES
        let token = min(turn * TOKENS_A_TURN + own_token, TOKEN_TILE - 1u);
        fetched[turn] = vector_quad(first_token + token, quad);
#endunroll
    }
    workgroupBarrier();
    let word = own_quad / (GROUPS * GROUP_GAP) * GROUP_GAP + own_quad % GROUP_GAP;
    let cell = word / WORDS * PIECE_CELLS + own_quad / GROUP_GAP % GROUPS * WORDS + word % WORDS;
#unroll turn FETCHES
    let token = turn * TOKENS_A_TURN + own_token;
    if (TOKEN_TILE % TOKENS_A_TURN == 0u || token < TOKEN_TILE) {
        staged[token * WARP_LANES * PIECE_CELLS + cell] = fetched[turn];
    }
#endunroll
    workgroupBarrier();
#if !FLOAT_WEIGHTS
#unroll turn SUM_TURNS
    let place = turn * THREADS + thread;
    if (place < GROUPS * TOKEN_TILE * WARP_LANES) {
        const PIECES = TOKEN_TILE * WARP_LANES;
        let first = place % PIECES * PIECE_CELLS + place / PIECES * WORDS;
        var sum = vec4(0.0);
#unroll word WORDS
        sum += staged[first + word];
#endunroll
        group_sums[place] = (sum.x + sum.y) + (sum.z + sum.w);
    }
#endunroll
    workgroupBarrier();
#endif
}

fn add_piece(sums: ptr<function, Sums>, packed: Packed, piece: u32, lane: u32) {
#if LOOPS_OVER_GROUPS
    var scale = group_scale(packed, piece, 0u);
    let last_scale = group_scale(packed, piece, 1u);
    for (var group = 0u; group < GROUPS + params.zero; group++) {
        add_group(sums, packed, piece, lane, group, scale);
        scale = last_scale;
    }
#else
#unroll group GROUPS
    add_group(sums, packed, piece, lane, group, group_scale(packed, piece, group));
#endunroll
#endif
}

fn add_group(
    sums: ptr<function, Sums>, packed: Packed, piece: u32, lane: u32, group: u32, scale: GroupScale,
) {
    var dots = Sums();
#unroll word WORDS
    let values = values_of(packed, piece, word, group);
#unroll token TOKEN_TILE
    let x = staged[(token * WARP_LANES + lane) * PIECE_CELLS + group * WORDS + word];
    dots[token] = add_product(dots[token], values, x);
#endunroll
#endunroll
#unroll token TOKEN_TILE
#if FLOAT_WEIGHTS
    (*sums)[token] += dots[token];
#else
    let x = group_sums[(group * TOKEN_TILE + token) * WARP_LANES + lane];
    (*sums)[token] = fma(scale.size, dots[token], fma(scale.offset, vec4(x), (*sums)[token]));
#endif
#endunroll
}
