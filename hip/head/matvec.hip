// The logits of a workgroup's rows of weights, for TOKEN_TILE tokens. The workgroups for one set of
// rows are neighbours in the grid, so that a batch of several tiles finds its weights in the cache.
//
// A token past the batch is read as the last one. Only the batch's tokens and the part's rows are
// written.

#include "../lib/matvec/product.h"

template <u32 FORMAT, u32 WARP_LANES, u32 TOKEN_TILE>
DEVICE void head_matvec(const Arguments& args) {
    using Head = Product<FORMAT, WARP_LANES, TOKEN_TILE>;
    const Params& params = args.params;
    u32 first_token = group_x() * TOKEN_TILE, tokens = params.columns;
    u32 first_row = group_y() * Head::ROWS + thread_index() / WARP_LANES * 4;
    Sums<TOKEN_TILE> logits =
        Head::run(args, first_row, params.part_rows, Vectors::hidden(args, first_token));
    if (thread_index() % WARP_LANES != WARP_LANES - 1) return;
    UNROLL(token, TOKEN_TILE) {
        if (first_token + token >= tokens) return;
        float* row = args.output + params.output_at + (first_token + token) * params.stride;
        UNROLL(i, 4) {
            if (first_row + i < params.part_rows) row[first_row + i] = logits.token[token].at[i];
        }
    }
}

// Left alone, each takes a few registers too many for this.
template <> constexpr u32 RESIDENT_GROUPS<head_matvec<FORMAT_Q4_K, 8, 4>> = 4;
template <> constexpr u32 RESIDENT_GROUPS<head_matvec<FORMAT_Q4_K, 8, 6>> = 3;
