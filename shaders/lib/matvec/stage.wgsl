// Brings weights and tokens to workgroup memory, as the planes of f16s that matrices are loaded from.
//
// A round is 64 columns, in two steps. ROWS_EACH threads share a step of ROWS_EACH rows of weights,
// and four share a token's. A step is staged in one slice for each plane of the weights, so that
// several workgroups fit a core. Both sides take a slice's columns in the same order.
//
// A block or a token past the end is read as the last one, and such a block is multiplied by zeros.

#import workgroup/subgroup
#import matvec/formats
#import matvec/hidden
#import matvec/planes

const SLICES = WEIGHT_PLANES;
const SLICE_QUADS = 8u / SLICES;
// Two spare quads keep neighbouring rows in different banks.
const WEIGHT_CELLS = SLICE_QUADS * WEIGHT_PLANES + 2u;
const TOKEN_CELLS = SLICE_QUADS * HIDDEN_PLANES + 2u;

// A matrix must start on 16 bytes, and a driver aligns a variable only to its widest vector.
struct Staged {
    // A matrix for each 32 threads.
    logits: array<vec4<f32>, 2u * THREADS>,
    weights: array<vec4<f16>, THREADS * WEIGHT_CELLS>,
    tokens: array<vec4<f16>, TOKEN_TILE * TOKEN_CELLS>,
}

var<workgroup> staged: Staged;

alias Octets = array<array<HiddenQuad, 2>, FETCHES>;

// As it was loaded, since arithmetic would wait for the loads.
struct Round {
    pieces: array<Packed, 2u / GROUPS>,
    tokens: array<Octets, 2>,
}

// This thread's first row, where so many threads share one. Rows that are stored at once lie a gap
// apart, and so share no bank.
fn own_row(sharers: u32) -> u32 {
    const RUN = 2u * SLICES;
    let place = thread / sharers;
    return (place & ~7u) + place % RUN * (8u / RUN) + place % 8u / RUN;
}

fn own_piece(step: u32) -> u32 {
    return step / GROUPS * ROWS_EACH + thread % ROWS_EACH;
}

// The first of the two quads that this thread takes of a token.
fn own_quad(step: u32) -> u32 {
    let word = step / GROUPS * 8u + thread % 4u * 2u;
    return (word / GROUP_GAP * GROUPS + step % GROUPS) * GROUP_GAP + word % GROUP_GAP;
}

fn load_round(starts: vec4<u32>, first_token: u32, round: u32) -> Round {
    var loaded: Round;
#unroll half 2
    let step = 2u * round + half;
    if (half % GROUPS == 0u) {
        let block = min(own_piece(step) / BLOCK_PIECES, params.width / (4u * BLOCK_QUADS) - 1u);
        let piece = own_piece(step) % BLOCK_PIECES;
        loaded.pieces[half / GROUPS] = load_piece(starts + block * BLOCK_UNITS, piece);
    }
    let quad = min(own_quad(step), params.width / 4u - 2u);
#unroll turn FETCHES
    let token = first_token + THREADS / 4u * turn + own_row(4u);
    loaded.tokens[half][turn] = array(load_hidden(token, quad), load_hidden(token, quad + 1u));
#endunroll
#endunroll
    return loaded;
}

// These two stage one band, and return a bit for each band that they met.
fn stage_weights(packed: Packed, step: u32, group: u32, slice: u32, band: u32) -> u32 {
    let piece = own_piece(step) % BLOCK_PIECES;
    let scale = group_scale(packed, piece, group);
    var values: array<mat4x4<f32>, WORDS>;
#unroll word WORDS
    values[word] = transpose(values_of(packed, piece, word, group));
#endunroll
    var met = 0u;
#unroll row ROWS_EACH
#if FLOAT_WEIGHTS
    let own = band_of(WEIGHT_BANDS, largest_of(values[0][row], values[1][row]));
#else
    // No value is above 255 × 2^−24.
    let own = band_of(WEIGHT_BANDS, fma(abs(scale.size[row]), 0x1p-16f, abs(scale.offset[row])));
#endif
    met |= 1u << own;
    let gain = select(0.0, power_of_two(gain_of(WEIGHT_BANDS, band)), own == band);
    let first = (THREADS / ROWS_EACH * row + own_row(ROWS_EACH)) * WEIGHT_CELLS;
#unroll word WORDS
    if (word % SLICES == slice) {
#if FLOAT_WEIGHTS
        let quad = gain * values[word][row];
#else
        let quad = fma(values[word][row], vec4(scale.size[row] * gain), vec4(scale.offset[row] * gain));
#endif
        let cell = first + thread % ROWS_EACH * (WORDS / SLICES) + word / SLICES;
#unroll plane WEIGHT_PLANES
        staged.weights[cell + plane * SLICE_QUADS] = planes_of(quad, WEIGHT_PLANES)[plane];
#endunroll
    }
#endunroll
#endunroll
    return met;
}

fn stage_tokens(octets: Octets, step: u32, slice: u32, band: u32) -> u32 {
    var met = 0u;
#unroll turn FETCHES
    let quads = array(widen_hidden(octets[turn][0]), widen_hidden(octets[turn][1]));
    let own = band_of(HIDDEN_BANDS, largest_of(quads[0], quads[1]));
    met |= 1u << own;
    let counts = (own == band) & (4u * own_quad(step) < params.width);
    let gain = select(0.0, power_of_two(gain_of(HIDDEN_BANDS, band)), counts);
    let first = (THREADS / 4u * turn + own_row(4u)) * TOKEN_CELLS + thread % 4u * (2u / SLICES);
#unroll word 2
    if (word % SLICES == slice) {
#unroll plane HIDDEN_PLANES
        let cell = first + word / SLICES + plane * SLICE_QUADS;
        staged.tokens[cell] = planes_of(gain * quads[word], HIDDEN_PLANES)[plane];
#endunroll
    }
#endunroll
#endunroll
    return met;
}
