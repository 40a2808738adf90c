// Top-k's output: k slots a row, which the host checked against the bindings.

#import load/row
#import select/values
#if PAGED
#import select/pages
#endif

// Of an index of 64 bits, the low word.
fn index_at(row: Row, slot: u32) -> u32 {
    return params.indices_at + ((row.index * params.k + slot) << params.wide_ids);
}

fn write_value(row: Row, slot: u32, column: u32) {
    if (params.values_at == NONE) {
        return;
    }
    var bits = INFINITY_BITS | (SIGN_BIT ^ FLIP);
    if (column != NONE) {
        bits = load_bits(row, column);
    }
    store_value(params.values_at + row.index * params.k + slot, bits);
}

fn write_entry(row: Row, slot: u32, column: u32) {
#if PAGED
    let id = place_of(row.index, column);
#else
    let id = column;
#endif
    indices[index_at(row, slot)] = id;
    if (params.wide_ids != 0u) {
        indices[index_at(row, slot) + 1u] = select(0u, NONE, id == NONE);
    }
#if !PAGED
    write_value(row, slot, column);
#endif
}

// Where one thread writes all of a row's entries, from the first.
fn write_entry_alone(row: Row, slot: u32, column: u32) {
#if PAGED
    if (slot == 0u) {
        clear_status(row.index);
    }
#endif
    write_entry(row, slot, column);
}
