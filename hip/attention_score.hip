// The scores of SCORE_TILE queries. A team takes four rows of the ring, and its members share the
// width. The grid is fixed, so workgroups stride over as many rows as the count has.
//
// A query or a row past the end is read as the last one. A query's scratch holds the largest count,
// rounded up to four.

#include "lib/kv.h"

DEVICE void attention_score(const Arguments& given) {
    constexpr u32 ROWS = 4 * TEAM_THREADS / SCORE_TEAM;
    Ring ring(given);
    u32 member = thread_index() % SCORE_TEAM, first_query = group_y() * SCORE_TILE;
    u32 queries = given.params.part_rows;
    for (u32 first = group_x() * ROWS; first < ring.count;
        first += given.constants.stripes * ROWS) {
        u32 row = first + thread_index() / SCORE_TEAM * 4;
        Sums<SCORE_TILE> sums;
        for (u32 quad = member; quad < ring.quads; quad += SCORE_TEAM) {
            Floats keys[4];
            UNROLL(i, 4) keys[i] = ring.row(row + i)[quad];
            UNROLL(own, SCORE_TILE) {
                u32 query = lesser(first_query + own, queries - 1);
                Floats x =
                    reinterpret_cast<const Floats*>(given.queries)[query * ring.quads + quad];
                UNROLL(i, 4) sums.token[own].at[i] = add_dot(sums.token[own].at[i], keys[i], x);
            }
        }
        sums.total<SCORE_TEAM>();
        if (member != SCORE_TEAM - 1 || row >= ring.count) continue;
        UNROLL(own, SCORE_TILE) {
            UNROLL(i, 4) sums.token[own].at[i] *= float_of(given.params.score_scale);
            if (first_query + own < queries)
                scores_of(given, first_query + own)[row / 4] = sums.token[own];
        }
    }
}
