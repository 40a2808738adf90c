// The logits of a workgroup's rows of weights, for TILE tokens. The workgroups for one set of rows
// are neighbours in the grid, so that a batch of several tiles finds its weights in the cache.
//
// A token past the batch is read as the last one. Only the batch's tokens and the part's rows are
// written.

#include "lib/product.h"

template <u32 BITS, u32 TEAM, u32 TILE> DEVICE void head_product(const Arguments& given) {
    using Head = Product<BITS, TEAM, TILE>;
    const Params& params = given.params;
    u32 first_token = group_x() * TILE, tokens = params.columns;
    u32 first_row = group_y() * Head::ROWS + thread_index() / TEAM * 4;
    Sums<TILE> logits = Head::run(given, first_row, params.part_rows, [&](u32 token) {
        u32 row = lesser(first_token + token, tokens - 1);
        return reinterpret_cast<const Floats*>(given.hidden) + row * (params.width / 4);
    });
    if (thread_index() % TEAM != TEAM - 1) return;
    UNROLL(token, TILE) {
        if (first_token + token >= tokens) return;
        float* row = given.output + params.output_at + (first_token + token) * params.stride;
        UNROLL(i, 4) {
            if (first_row + i < params.part_rows) row[first_row + i] = logits.token[token].at[i];
        }
    }
}
