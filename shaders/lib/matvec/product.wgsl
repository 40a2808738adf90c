// Quantised weights times TOKEN_TILE vectors, for the 4 × WARPS rows of a workgroup.
//
// A team takes four rows, and each member the same piece of all four. So every value here is a vec4
// over rows, and one read of a vector serves four weights. No weight is dequantised: a group adds
// `size × Σ value × x + offset × Σ x`. For each round of pieces, the workgroup stages the vectors'
// columns in the order in which members read them, and each group's Σ x.
//
// A row or a block past the end is read as the last one, and such a block is multiplied by zeros.
// The kernel supplies `vector_quad(token, quad)`, for quads below `params.width / 4`.

#import matvec/logical_warp
#import matvec/blocks

const ROUND_BLOCKS = WARP_LANES / BLOCK_PIECES;
const ROUND_QUADS = WARP_LANES * QUADS;
// An odd distance keeps members in different banks.
const PIECE_CELLS = QUADS + 1u;

var<workgroup> group_sums: array<f32, GROUPS * TOKEN_TILE * WARP_LANES>;

// The products as `team_totals` hands them out.
fn product(thread: u32, first_row: u32, rows: u32) -> vec4<f32> {
    let team = thread / WARP_LANES;
    let member = thread % WARP_LANES;
    let own_rows = min(first_row + 4u * team + vec4(0u, 1u, 2u, 3u), vec4(rows - 1u));
    let starts = params.weights_at + own_rows * params.row_units;
    let last_block = params.width / (4u * BLOCK_QUADS) - 1u;
    let own_block = member / BLOCK_PIECES;
    let piece = member % BLOCK_PIECES;
    // A round's loads end the round before it, or the compiler would move them past the barriers.
    var packed = load_piece(starts + min(own_block, last_block) * BLOCK_UNITS, piece);
    var first = 0u;
    loop {
        stage_vectors(thread, first);
        add_piece(packed, piece, member);
        first += ROUND_BLOCKS;
        if (first > last_block) {
            break;
        }
        packed = load_piece(starts + min(first + own_block, last_block) * BLOCK_UNITS, piece);
    }
    return team_totals(thread, team, member);
}

// A thread takes the same quad of each token that it fetches. ROUND_QUADS divides THREADS.
fn stage_vectors(thread: u32, first_block: u32) {
    const TOKENS_A_TURN = THREADS / ROUND_QUADS;
    let own_token = select(thread / ROUND_QUADS, 0u, TOKENS_A_TURN == 1u);
    let own_quad = thread % ROUND_QUADS;
    let quad = first_block * BLOCK_QUADS + own_quad;
    var fetched = array<vec4<f32>, FETCHES>();
    if (4u * quad < params.width) {
#unroll turn FETCHES
        fetched[turn] = vector_quad(min(turn * TOKENS_A_TURN + own_token, TOKEN_TILE - 1u), quad);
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
#unroll turn SUM_TURNS
    let place = turn * THREADS + thread;
    if (place < GROUPS * TOKEN_TILE * WARP_LANES) {
        let first = place % (TOKEN_TILE * WARP_LANES) * PIECE_CELLS + place / (TOKEN_TILE * WARP_LANES) * WORDS;
        var sum = vec4(0.0);
#unroll word WORDS
        sum += staged[first + word];
#endunroll
        group_sums[place] = (sum.x + sum.y) + (sum.z + sum.w);
    }
#endunroll
    workgroupBarrier();
}

fn add_piece(packed: Packed, piece: u32, member: u32) {
#if LOOPS_OVER_GROUPS
    var step = step_of(packed, piece, 0u);
    let last_step = step_of(packed, piece, 1u);
    for (var group = 0u; group < GROUPS + params.zero; group++) {
        add_group(packed, piece, member, group, step);
        step = last_step;
    }
#else
#unroll group GROUPS
    add_group(packed, piece, member, group, step_of(packed, piece, group));
#endunroll
#endif
}

fn add_group(packed: Packed, piece: u32, member: u32, group: u32, step: Step) {
    var dots = array<vec4<f32>, TOKEN_TILE>();
#unroll word WORDS
    let values = values_of(packed, piece, word, group);
#unroll token TOKEN_TILE
    let x = staged[(token * WARP_LANES + member) * PIECE_CELLS + group * WORDS + word];
    dots[token] = add_product(dots[token], values, x);
#endunroll
#endunroll
#unroll token TOKEN_TILE
    let x = group_sums[(group * TOKEN_TILE + token) * WARP_LANES + member];
    sums[token] = fma(step.size, dots[token], fma(step.offset, vec4(x), sums[token]));
#endunroll
}
