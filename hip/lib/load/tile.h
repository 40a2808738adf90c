// A tile is the part of a row that one workgroup streams: OCTETS octets for each thread.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "row.h"

// Neighbouring threads take neighbouring octets, so loads coalesce.
template <u32 OCTETS> DEVICE Places<OCTETS> tile_places(const Workgroup& group, u32 tile) {
    return spaced<OCTETS>(tile * OCTETS * group.threads + group.thread, group.threads);
}

template <u32 OCTETS> DEVICE bool is_in_row(const Workgroup& group, u32 tile, const Row& row) {
    return tile * 8 * OCTETS * group.threads < row.length;
}

// In a large batch, a row of `Grid::SharedTiles` has only so many workgroups. Few are then started
// for nothing when rows are far shorter than their buffer.
DEVICE u32 groups_across(const Arguments& args) {
    return greater(MOST_STREAM_GROUPS / args.params.part_rows, 1u);
}

// Scratch has room for the runs of whole tiles.
template <u32 OCTETS>
DEVICE void write_run_maxima(u32* maxima, Places<OCTETS> places, const Keys<OCTETS>& keys) {
    UNROLL(step, OCTETS) {
        u32 best = quad_max(keys.max_of(step));
        if (places.octet[step] % RUN_OCTETS == 0) maxima[places.octet[step] / RUN_OCTETS] = best;
    }
}

// Each run's second best key. That may skip keys that equal the best.
template <u32 OCTETS>
DEVICE void write_run_seconds(u32* seconds, Places<OCTETS> places, const Keys<OCTETS>& keys) {
    UNROLL(step, OCTETS) {
        u32 best = KEY_PADDING, second = KEY_PADDING;
        UNROLL(i, 8) {
            second = greater(second, lesser(best, keys.octet[step][i]));
            best = greater(best, keys.octet[step][i]);
        }
        second = quad_max(best == quad_max(best) ? second : best);
        if (places.octet[step] % RUN_OCTETS == 0) seconds[places.octet[step] / RUN_OCTETS] = second;
    }
}
