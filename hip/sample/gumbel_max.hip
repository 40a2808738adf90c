// Races the kept tokens of a tile, and writes the standing to the tile's record. Only tokens
// inside the row can run: padding is never kept.
//
// A filter mostly leaves a tile few tokens. Then the run maxima lead to them, and each gets a
// thread. A tile has no more runs than threads, and no more tokens than that are listed.

#include "../lib/sample/gumbel_max.h"

// The standing of a tile with few kept tokens. Returns whether it was one.
template <u32 OCTETS>
DEVICE bool race_few(Workgroup& group, const Request& request, Prefix prefix, Standing& standing) {
    constexpr u32 TILE_RUNS = OCTETS * STREAM_THREADS / RUN_OCTETS;
    static LDS u32 runs[TILE_RUNS], tokens[STREAM_THREADS], found;
    const Row& row = request.row;
    u32 run = group_x() * TILE_RUNS + group.thread;
    const u32* maxima = row.scratch + request.args.params.list_offset;
    bool reaches = group.thread < TILE_RUNS && maxima[run] >= prefix.key;
    u32 saw_nan = tile_record(row, group_x())[1];
    if (group.thread == 0) found = 0;
    Scan<u32> scan = group.scan(u32(reaches));
    if (scan.total > STREAM_THREADS / 2) return false;
    if (reaches) runs[scan.before] = run;
    barrier();
    KEEP_ROLLED
    for (u32 place = group.thread; place < scan.total * RUN_OCTETS; place += group.threads) {
        u32 octet = runs[place / RUN_OCTETS] * RUN_OCTETS + place % RUN_OCTETS, kept = 0;
        Keys<1> keys = row.load_octet(octet);
        UNROLL(i, 8) kept |= u32(prefix.holds(keys.octet[0][i], 8 * octet + i)) << i;
        for (; kept != 0; kept &= kept - 1) {
            u32 slot = lds_add(&found, 1u);
            if (slot < STREAM_THREADS) tokens[slot] = 8 * octet + lowest_bit(kept);
        }
    }
    barrier();
    if (found > STREAM_THREADS) return false;
    if (group.thread < found) {
        standing = run_token(request, row.key(tokens[group.thread]), tokens[group.thread]);
    }
    standing.tally = (group.thread < found) + saw_nan * NAN_TALLY;
    return true;
}

template <u32 OCTETS> DEVICE void sample_gumbel_max(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    Prefix prefix = Prefix::whole_row();
    // Without filters, even a refused row races, so that its loads need not wait for its slot.
    if (request.slot.is_padding()) return;
    Standing standing = {};
    bool is_done = false;
    if (args.constants.has_cutoff) {
        prefix = prefix_record(request.row);
        if (request.route() < Route::PREFIX) return;
        is_done = request.route() == Route::PREFIX
            && is_in_row<OCTETS>(group, group_x(), request.row)
            && race_few<OCTETS>(group, request.reopened(), prefix, standing);
    }
    if (!is_done) standing = race_tile<OCTETS>(group, request, group_x(), prefix);
    standing = group.max(standing);
    if (group.thread == 0) tile_standing(request.row, group_x()) = standing;
}
