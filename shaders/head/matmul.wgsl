// The logits of THREADS rows of weights for TOKEN_TILE tokens, by cooperative matrices.
//
// Each round loads the next one's columns, and multiplies its own as `matvec/stage` brings them to
// workgroup memory. A unit of 32 rows goes to a subgroup, which adds every product of two planes but
// the smallest. Matrix instructions truncate their sums, so unless ROUNDED those start from 0 in each
// round. No sum depends on the tile, or on another token.
//
// A row or a token past the end is read as the last one. Only the batch's tokens and the part's rows
// are written.

#import matvec/stage

alias TokenMatrix = coop_mat16x16<f16, A>;
alias WeightMatrix = coop_mat16x16<f16, B>;
alias SumMatrix = coop_mat16x16<f32, C>;
// By the subgroup's unit, its tokens and its rows.
alias Sums = array<SumMatrix, UNITS_EACH * TOKEN_MATRICES * 2u>;

// A bit for each band of the weights that the workgroup has met, and above those the tokens'.
var<workgroup> met_bands: atomic<u32>;
// A pipeline may get narrower subgroups than the widest. Only from here does naga take it as uniform.
var<workgroup> units_each: u32;

fn add_slice(sums: ptr<function, Sums>) {
#unroll own UNITS_EACH
    let unit = own * subgroups + subgroup;
    if ((own == 0u) | (own < units_each)) {
#unroll k SLICE_MATRICES
        var w: array<array<WeightMatrix, WEIGHT_PLANES>, 2>;
#unroll half 2
#unroll plane WEIGHT_PLANES
        let cell = (32u * unit + 16u * half) * WEIGHT_CELLS + plane * SLICE_QUADS + 4u * k;
        w[half][plane] = coopLoad<WeightMatrix>(&staged.weights[cell], WEIGHT_CELLS);
#endunroll
#endunroll
#unroll tokens TOKEN_MATRICES
#unroll token_plane HIDDEN_PLANES
        let cell = 16u * tokens * TOKEN_CELLS + token_plane * SLICE_QUADS + 4u * k;
        let x = coopLoadT<TokenMatrix>(&staged.tokens[cell], TOKEN_CELLS);
#unroll plane WEIGHT_PLANES
#unroll half 2
        const SUM = (own * TOKEN_MATRICES + tokens) * 2u + half;
        if (token_plane + plane < 2u) {
            (*sums)[SUM] = coopMultiplyAdd(x, w[half][plane], (*sums)[SUM]);
        }
#endunroll
#endunroll
#endunroll
#endunroll
#endunroll
    }
#endunroll
}

// Returns the bands that it met.
fn add_round(sums: ptr<function, Sums>, loaded: Round, round: u32, bands: vec2<u32>) -> u32 {
    var met = 0u;
#unroll half 2
#unroll slice WEIGHT_PLANES
    let step = 2u * round + half;
    workgroupBarrier();
    met |= stage_weights(loaded.pieces[half / GROUPS], step, half % GROUPS, slice, bands.x);
    met |= stage_tokens(loaded.tokens[half], step, slice, bands.y) << 16u;
    workgroupBarrier();
    add_slice(sums);
#endunroll
#endunroll
    return met;
}

// The product of one band of the weights, and one of the tokens.
fn multiply(first_row: u32, first_token: u32, bands: vec2<u32>) -> Sums {
    let rows = first_row + own_row(ROWS_EACH) + THREADS / ROWS_EACH * vec4(0u, 1u, 2u, 3u);
    let starts = params.weights_at + min(rows, vec4(params.part_rows - 1u)) * params.row_units;
    var next = load_round(starts, first_token, 0u);
    // RADV 25.0 leaves garbage in a matrix that a declaration sets to 0, outside a loop.
    var totals: Sums;
    totals = Sums();
    var met = 0u;
    for (var round = 0u; 64u * round < params.width; round++) {
        let loaded = next;
        next = load_round(starts, first_token, round + 1u);
#if ROUNDED
        met |= add_round(&totals, loaded, round, bands);
#else
        var sums = Sums();
        met |= add_round(&sums, loaded, round, bands);
#unroll own UNITS_EACH
#unroll tokens TOKEN_MATRICES
#unroll half 2
        const SUM = (own * TOKEN_MATRICES + tokens) * 2u + half;
        totals[SUM] += sums[SUM];
#endunroll
#endunroll
#endunroll
#endif
    }
    atomicOr(&met_bands, met);
    return totals;
}

// A matrix's layout is the driver's secret, so each goes through workgroup memory.
fn write_logits(sums: Sums, first_row: u32, first_token: u32, factor: f32, is_first: bool) {
#unroll tokens TOKEN_MATRICES
#unroll half 2
    workgroupBarrier();
#unroll own UNITS_EACH
    let unit = own * subgroups + subgroup;
    if ((own == 0u) | (own < units_each)) {
        let sum = sums[(own * TOKEN_MATRICES + tokens) * 2u + half];
        let place = &staged.logits[64u * unit];
        coopStoreT(sum, place, 4u);
    }
#endunroll
    workgroupBarrier();
    let row = first_row + (thread & ~31u) + 16u * half + thread % 16u;
    for (var i = thread % 32u; i < 256u; i += 32u) {
        let token = first_token + 16u * tokens + i / 16u;
        if (row < params.part_rows && token < params.columns) {
            let at = params.output_at + token * params.stride + row;
            var logit = bitcast<f32>(params.zero);
            if (!is_first) {
                logit = output[at];
            }
            output[at] = logit + factor * staged.logits[thread / 32u * 64u + i / 4u][i % 4u];
        }
    }
#endunroll
#endunroll
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    const AT_HOME = 0x10001u << HOME;
    if (thread == 0u) {
        atomicStore(&met_bands, AT_HOME);
        units_each = THREADS / 32u / subgroups;
    }
    let first_token = invocation.group.x * TOKEN_TILE;
    let first_row = invocation.group.y * THREADS;
    var met = AT_HOME;
    // Every pair of bands in one order, from the home ones. Those that only another token or row
    // has add exactly 0.
    for (var pair = 0u; pair < select(256u, 1u, met == AT_HOME); pair++) {
        let bands = vec2(pair / 16u, pair % 16u) ^ vec2(HOME);
        if (((met >> bands.x) & (met >> (16u + bands.y)) & 1u) != 0u) {
            let sums = multiply(first_row, first_token, bands);
            let gain = gain_of(WEIGHT_BANDS, bands.x) + gain_of(HIDDEN_BANDS, bands.y);
            write_logits(sums, first_row, first_token, power_of_two(-gain), pair == 0u);
            met = workgroupUniformLoad(&met_bands);
        }
    }
}
