// The scores of ATTENTION_TILE queries. A logical warp takes four rows of the ring, and its lanes
// share the width. The grid is fixed, so workgroups stride over as many rows as the count has.
//
// A query or a row past the end is read as the last one. A query's scratch holds the largest count,
// rounded up to four.

#include "../lib/matvec/kv_ring.h"

DEVICE void draft_attention_score(const Arguments& args) {
    constexpr u32 ROWS = 4 * MATVEC_THREADS / SCORE_LANES;
    Ring ring(args);
    u32 lane = thread_index() % SCORE_LANES, first_query = group_y() * ATTENTION_TILE;
    u32 queries = args.params.part_rows;
    for (u32 first = group_x() * ROWS; first < ring.count; first += args.constants.stripes * ROWS) {
        u32 row = first + thread_index() / SCORE_LANES * 4;
        Sums<ATTENTION_TILE> sums;
        for (u32 quad = lane; quad < ring.quads; quad += SCORE_LANES) {
            Floats keys[4];
            UNROLL(i, 4) keys[i] = ring.row(row + i)[quad];
            UNROLL(own, ATTENTION_TILE) {
                u32 query = lesser(first_query + own, queries - 1);
                Floats x = reinterpret_cast<const Floats*>(args.queries)[query * ring.quads + quad];
                UNROLL(i, 4) sums.token[own].at[i] = add_dot(sums.token[own].at[i], keys[i], x);
            }
            loads_first<4 + ATTENTION_TILE>();
        }
        sums.total<SCORE_LANES>();
        if (lane != SCORE_LANES - 1 || row >= ring.count) continue;
        UNROLL(own, ATTENTION_TILE) {
            UNROLL(i, 4) sums.token[own].at[i] *= float_of(args.params.score_scale);
            if (first_query + own < queries)
                scores_of(args, first_query + own)[row / 4] = sums.token[own];
        }
    }
}
