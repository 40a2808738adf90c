// A tile is the part of a row that one workgroup streams: OCTETS octets for each thread.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "row.h"

// Neighbouring threads take neighbouring octets, so loads coalesce.
template <u32 OCTETS> DEVICE Octets<OCTETS> tile_octets(const Workgroup& group, u32 tile) {
    return strided<OCTETS>(tile * OCTETS * group.threads + group.thread, group.threads);
}

template <u32 OCTETS> DEVICE bool is_in_row(const Workgroup& group, u32 tile, const Row& row) {
    return tile * 8 * OCTETS * group.threads < row.length;
}

// In a large batch, a row of `Grid::SharedTiles` has only so many workgroups. Few are then started
// for nothing when rows are far shorter than their buffer.
DEVICE u32 grid_stride(const Arguments& args) {
    return greater(MOST_STREAM_GROUPS / args.params.part_rows, 1u);
}
