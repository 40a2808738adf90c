// The softmax of ATTENTION_TILE queries' scores, and its mix of the ring's rows in some of the
// columns. 32 lanes find each query's largest score, and then stage its weights, four each at a
// time. A logical warp takes four columns, and its lanes share the rows.
//
// It reads only the scores that `draft/attention_score` wrote. A query or a column past the end is
// read as the last one and not written, and a row past the count has no weight.

#include "../lib/base/key.h"
#include "../lib/matvec/kv_ring.h"

constexpr u32 MIX_READERS = 2 * LANE_ROW, MIX_WARPS = MATVEC_THREADS / MIX_LANES;
static_assert(MIX_READERS * ATTENTION_TILE == MATVEC_THREADS);

// Joins the values of a query's readers. Joining with 0 must change nothing.
template <class Join> DEVICE u32 across_readers(u32 value, Join join) {
    u32 through = scan_row(value, join), last = lane_index() | (MIX_READERS - 1);
    return join(shuffle(through, last - LANE_ROW), shuffle(through, last));
}

DEVICE float softmax_weight(float score, float top) {
    return rough_exp2(greater(score - top, -112.0f) * 1.442695041f);
}

DEVICE void draft_attention_mix(const Arguments& args) {
    static LDS Floats weights[ATTENTION_TILE][MIX_READERS], parts[ATTENTION_TILE][MATVEC_THREADS];
    static LDS float totals[ATTENTION_TILE];
    const Params& params = args.params;
    Ring ring(args);
    u32 thread = thread_index(), reader = thread % MIX_READERS,
        first_query = group_y() * ATTENTION_TILE;
    u32 read_query = lesser(first_query + thread / MIX_READERS, params.part_rows - 1);
    const Floats* scores = scores_of(args, read_query);
    // The largest float stands in for an infinity.
    u32 sink_bits = bits_of(args.sinks[(params.first_row + read_query) % params.heads]);
    float sink = float_of(sink_bits - ((sink_bits & ~FLOAT_SIGN) == FLOAT_INFINITY));
    float top = sink;
    for (u32 quad = reader; 4 * quad < ring.count; quad += LOADS_A_TURN * MIX_READERS) {
        Floats four = scores[quad];
        UNROLL(i, 4) top = greater(top, four.at[i]);
        UNROLL(load, LOADS_A_TURN - 1) {
            four = scores[lesser(quad + (load + 1) * MIX_READERS, (ring.count - 1) / 4)];
            UNROLL(i, 4) top = greater(top, four.at[i]);
        }
        loads_first<LOADS_A_TURN>();
    }
    top = float_of(key_float(
        across_readers(key_of(bits_of(top)), [](u32 a, u32 b) { return greater(a, b); })));

    u32 lane = thread / MIX_WARPS, column = group_x() * MIX_WARPS + thread % MIX_WARPS;
    float total = reader == 0 ? softmax_weight(sink, top) : 0;
    Sums<ATTENTION_TILE> sums;
    for (u32 first = 0; first < ring.count; first += 4 * MIX_READERS) {
        u32 own_row = first + 4 * reader;
        Floats four = scores[lesser(own_row, ring.count - 1) / 4];
        UNROLL(i, 4)
            total += four.at[i] = own_row + i < ring.count ? softmax_weight(four.at[i], top) : 0;
        barrier();
        weights[thread / MIX_READERS][reader] = four;
        barrier();
        for (u32 quad = lane; quad < MIX_READERS && first + 4 * quad < ring.count;
            quad += MIX_LANES) {
            Floats columns[4];
            UNROLL(row, 4) {
                Floats values = ring.row(first + 4 * quad + row)[lesser(column, ring.quads - 1)];
                UNROLL(i, 4) columns[i].at[row] = values.at[i];
            }
            UNROLL(own, ATTENTION_TILE) {
                Floats x = weights[own][quad];
                UNROLL(i, 4) sums.token[own].at[i] = add_dot(sums.token[own].at[i], columns[i], x);
            }
            loads_first<4>();
        }
    }
    total = float_of(across_readers(
        bits_of(total), [](u32 a, u32 b) { return bits_of(float_of(a) + float_of(b)); }));
    if (reader == 0) totals[thread / MIX_READERS] = total;
    UNROLL(own, ATTENTION_TILE) parts[own][thread] = sums.token[own];
    barrier();

    if (thread == 0 && group_x() == 0 && group_y() == 0) {
        *args.status = ring.count == 0 ? STATUS_BAD_RING : 0;
    }
    u32 query = first_query + lane;
    if (lane >= ATTENTION_TILE || query >= params.part_rows || column >= ring.quads) return;
    Floats mixed = {};
    UNROLL(other, MIX_LANES) {
        Floats part = parts[lane][other * MIX_WARPS + thread % MIX_WARPS];
        UNROLL(i, 4) mixed.at[i] += part.at[i];
    }
    UNROLL(i, 4) mixed.at[i] /= totals[lane];
    reinterpret_cast<Floats*>(args.output)[query * ring.quads + column] = mixed;
}
