// An index as its place in a paged cache: the twin of `src/ops/pages.rs`.
//
// The table's row is checked against its rows, the page against its width, and the entry against
// the cache. The host has checked that an unmapped table has a row for every sequence.

// One thread does this, before any other writes an entry of the row.
fn clear_status(index: u32) {
    atomicStore(&status[params.statuses_at + index], 0u);
}

// For a column that has none, it gives NONE and flags the row.
fn place_of(index: u32, column: u32) -> u32 {
    if (column == NONE) {
        return NONE;
    }
    var table_row = (params.sequence_phase + index) / params.rows_per_sequence;
    if (params.table_map_at != NONE) {
        table_row = table_map[params.table_map_at + index];
    }
    let page = column / params.page_size;
    var entry = NONE;
    if ((table_row < params.table_rows) & (page < params.table_columns)) {
        entry = page_table[params.page_table_at + table_row * params.table_stride + page];
    }
    if (entry >= params.page_count) {
        atomicStore(&status[params.statuses_at + index], STATUS_BAD_MAP);
        return NONE;
    }
    return column + (entry - page) * params.page_size;
}
