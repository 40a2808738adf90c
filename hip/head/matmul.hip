// The logits of MATVEC_THREADS rows of weights for NATIVE_MATRIX_TILE tokens, by matrix
// instructions.
//
// Each step loads a later one's columns, and multiplies its own as `matvec/stage` brings them to
// LDS. A wave takes 32 rows, and adds every product of two planes but the smallest. Matrix
// instructions may truncate their sums, so those start from 0 in each step. No sum depends on
// another token.
//
// A row or a token past the end is read as the last one, or skipped. Only the batch's tokens and
// the part's rows are written.

#include "../lib/matvec/stage.h"

#if defined(HAS_MATRICES)

template <u32 FORMAT> struct MatrixProduct {
    using Own = MatrixStage<FORMAT>;
    static constexpr u32 TOKEN_MATRICES = NATIVE_MATRIX_TILE / 16;

    const Arguments& args;
    Vectors hidden;
    u32 first_row;
    // By tokens, and then by rows.
    SumMatrix totals[TOKEN_MATRICES][2] = {};

    // Of one band of the weights, and one of the tokens. It returns a bit for each band of the
    // weights that this thread met, and above those the tokens'.
    DEVICE u32 multiply(u32 weight_band, u32 token_band) {
        // Or these addresses would stay in registers for the next pair of bands.
        u32 first = opaque_scalar(0);
        typename Own::Weights weights = Own::load_weights(args, first_row, first);
        typename Own::Tokens tokens = Own::load_tokens(hidden, first);
        u32 met = 0;
        KEEP_ROLLED
        for (u32 round = 0; 8 * Own::GROUPS * round < hidden.quads; round++) {
            UNROLL(group, Own::GROUPS) {
                u32 step = round * Own::GROUPS + group;
                barrier();
                met |= Own::store_weights(weights, round, group, weight_band, weight_planes());
                if (group + 1 == Own::GROUPS)
                    weights = Own::load_weights(args, first_row, round + 1);
                met |= Own::store_tokens(
                           tokens, hidden, step, token_band, args.constants.hidden_planes)
                    << 16;
                tokens = Own::load_tokens(hidden, step + 1);
                barrier();
                add_step();
            }
        }
        return met;
    }

    DEVICE void write(float factor, bool is_first) const {
        const Params& params = args.params;
        // Or all the addresses would be worked out before the product, and held in registers.
        u32 thread = opaque_vector(thread_index());
        UNROLL(tokens, TOKEN_MATRICES)
            UNROLL(half, 2)
                UNROLL(i, 8) {
                    SumPlace place = place_of_sum(thread % WAVE, i);
                    u32 token = hidden.first_token + 16 * tokens + place.token;
                    u32 row = first_row + thread / WAVE * WAVE + 16 * half + place.row;
                    if (token >= hidden.tokens || row >= params.part_rows) continue;
                    float& logit = args.output[params.output_at + token * params.stride + row];
                    logit = multiply_add(factor, totals[tokens][half][i], is_first ? 0 : logit);
                }
    }

private:
    DEVICE u32 weight_planes() const {
        return HAS_SCALES<FORMAT> ? args.constants.weight_planes : 1;
    }

    DEVICE void add_step() {
        u32 lane = thread_index() % WAVE;
        const Quad* rows = staged_weights() + (thread_index() - lane) * ROW_CELLS;
        UNROLL(half, 2) {
            // By plane, and then by column.
            Operand w[2][2];
            UNROLL(plane, 2)
                UNROLL(k, 2) {
                    u32 cell =
                        16 * half * ROW_CELLS + 4 * lesser(plane, weight_planes() - 1) + 2 * k;
                    w[plane][k].load(rows + cell, ROW_CELLS, lane);
                }
            UNROLL(tokens, TOKEN_MATRICES) {
                // Were these tests merged, the totals would be held twice.
                if (hidden.first_token + 16 * tokens >= opaque_scalar(hidden.tokens)) continue;
                Operand x[2];
                SumMatrix sums = {};
                auto load = [&](u32 plane) {
                    UNROLL(k, 2)
                        x[k].load(
                            staged_tokens() + 16 * tokens * ROW_CELLS + 4 * plane + 2 * k,
                            ROW_CELLS, lane);
                };
                auto add = [&](u32 plane) {
                    UNROLL(k, 2) sums = multiply_add(x[k], w[plane][k], sums);
                };
                load(0), add(0);
                if (weight_planes() == 2) add(1);
                if (args.constants.hidden_planes == 2) load(1), add(0);
                totals[tokens][half] += sums;
            }
        }
    }
};

template <u32 FORMAT> DEVICE void head_matmul(const Arguments& args) {
    constexpr u32 AT_HOME = 0x10001 << HOME;
    static LDS u32 met_bands;
    if (thread_index() == 0) met_bands = AT_HOME;
    Vectors hidden = Vectors::hidden(args, group_x() * NATIVE_MATRIX_TILE);
    // Every pair of bands in one order, from the home ones. Those that only another token or row
    // has add exactly 0.
    KEEP_ROLLED
    for (u32 pair = 0, met = AT_HOME; pair < (met == AT_HOME ? 1 : 256); pair++) {
        u32 weight_band = pair / 16 ^ HOME, token_band = pair % 16 ^ HOME;
        if (!(met >> weight_band & met >> (16 + token_band) & 1)) continue;
        MatrixProduct<FORMAT> product = {args, hidden, group_y() * MATVEC_THREADS};
        u32 own = wave_or(product.multiply(weight_band, token_band));
        if (lane_index() == 0) lds_or(&met_bands, own);
        i32 gain = MatrixStage<FORMAT>::weight_gain(weight_band) + HiddenBands::gain(token_band);
        product.write(power_of_two(-gain), pair == 0);
        barrier();
        met = uniform(met_bands);
    }
}

#else

template <u32 FORMAT> DEVICE void head_matmul(const Arguments&) { __builtin_trap(); }

#endif

// A third workgroup hides the others' barriers.
template <> constexpr u32 RESIDENT_GROUPS<head_matmul<FORMAT_Q4_K>> = 3;
template <> constexpr u32 RESIDENT_GROUPS<head_matmul<FORMAT_Q5_K>> = 3;
