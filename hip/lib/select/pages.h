// An index as its place in a paged cache: the twin of `src/ops/pages.rs`.
//
// The table's row is checked against its rows, the page against its width, and the entry against
// the cache. The host has checked that an unmapped table has a row for every sequence.
#pragma once

#include "../base/layout.h"

// NONE for a column that has none.
DEVICE u32 place_of(const Arguments& args, u32 index, u32 column) {
    const Params& params = args.params;
    u32 table_row = args.table_map ? args.table_map[index]
                                   : (params.sequence_phase + index) / params.rows_per_sequence;
    u32 page = column / params.page_size, entry = NONE;
    if (table_row < params.table_rows && page < params.table_columns) {
        entry = args.page_table[table_row * params.table_stride + page];
    }
    return entry >= params.page_count ? NONE : column + (entry - page) * params.page_size;
}

DEVICE void write_status(const Arguments& args, u32 index, bool has_lost) {
    args.status[index] = has_lost ? STATUS_BAD_MAP : 0;
}
