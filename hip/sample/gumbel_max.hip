// Gumbel-max over the kept tokens of a tile, whose best draw becomes its partial result. Only
// tokens inside the row can win: padding is never kept.
//
// A filter mostly leaves a tile few tokens. Then the chunk maxima lead to them, and each gets a
// thread. A tile has no more chunks than threads, and no more tokens than that are listed.

#include "../lib/sample/gumbel_max.h"
#include "../lib/select/chunk_max.h"

// The draw of a tile with few kept tokens. Returns whether it was one.
template <u32 OCTETS>
DEVICE bool draw_from_few(Workgroup& group, const Request& request, Cutoff cutoff, Draw& draw) {
    constexpr u32 TILE_CHUNKS = OCTETS * STREAM_THREADS / CHUNK_OCTETS;
    static LDS u32 chunks[TILE_CHUNKS], tokens[STREAM_THREADS], found;
    const Row& row = request.row;
    u32 chunk = group_x() * TILE_CHUNKS + group.thread;
    const u32* maxima = chunk_maxima(request.args, row);
    bool reaches = group.thread < TILE_CHUNKS && maxima[chunk] >= cutoff.key;
    u32 saw_nan = tile_partial(row, group_x())[1];
    if (group.thread == 0) found = 0;
    Scan<u32> scan = group.scan(u32(reaches));
    if (scan.total > STREAM_THREADS / 2) return false;
    if (reaches) chunks[scan.before] = chunk;
    barrier();
    KEEP_ROLLED
    for (u32 place = group.thread; place < scan.total * CHUNK_OCTETS; place += group.threads) {
        u32 octet = chunks[place / CHUNK_OCTETS] * CHUNK_OCTETS + place % CHUNK_OCTETS, kept = 0;
        Keys<1> keys = row.load_octet(octet);
        UNROLL(i, 8) kept |= u32(cutoff.keeps(keys.octet[0][i], 8 * octet + i)) << i;
        for (; kept != 0; kept &= kept - 1) {
            u32 slot = lds_add(&found, 1u);
            if (slot < STREAM_THREADS) tokens[slot] = 8 * octet + lowest_bit(kept);
        }
    }
    barrier();
    if (found > STREAM_THREADS) return false;
    if (group.thread < found) {
        draw = draw_token(request, row.key(tokens[group.thread]), tokens[group.thread]);
    }
    draw.count = (group.thread < found) + saw_nan * SAW_NAN;
    return true;
}

template <u32 OCTETS> DEVICE void sample_gumbel_max(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    Cutoff cutoff = Cutoff::keep_all();
    // Without filters, even a refused row is drawn, so that its loads need not wait for its slot.
    if (request.slot.is_padding()) return;
    Draw draw = {};
    bool is_done = false;
    if (args.constants.has_cutoff) {
        cutoff = stored_cutoff(request.row);
        if (request.route() < Route::CUTOFF) return;
        is_done = request.route() == Route::CUTOFF
            && is_in_row<OCTETS>(group, group_x(), request.row)
            && draw_from_few<OCTETS>(group, request.reopened(), cutoff, draw);
    }
    if (!is_done) draw = draw_from_tile<OCTETS>(group, request, group_x(), cutoff);
    draw = group.max(draw);
    if (group.thread == 0) tile_draw(request.row, group_x()) = draw;
}
