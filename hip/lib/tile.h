// A tile is the part of a row that one workgroup streams: OCTETS octets for each thread.
#pragma once

#include "row.h"
#include "workgroup.h"

// Neighbouring threads take neighbouring octets, so loads coalesce.
template <u32 OCTETS> DEVICE Places<OCTETS> tile_places(const Workgroup& group, u32 tile) {
    return spaced<OCTETS>(tile * OCTETS * group.threads + group.thread, group.threads);
}

template <u32 OCTETS> DEVICE bool is_in_row(const Workgroup& group, u32 tile, const Row& row) {
    return tile * 8 * OCTETS * group.threads < row.length;
}

// Scratch has room for the runs of whole tiles.
template <u32 OCTETS>
DEVICE void write_run_maxima(u32* maxima, Places<OCTETS> places, const Keys<OCTETS>& keys) {
    UNROLL(step, OCTETS) {
        u32 best = quad_max(keys.max_of(step));
        if (places.octet[step] % RUN_OCTETS == 0) maxima[places.octet[step] / RUN_OCTETS] = best;
    }
}
