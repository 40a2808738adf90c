// What the dispatches of the device-wide top-k share. For each row, scratch holds two counts a
// tile, a histogram for each byte of the key, and up to min(k, length) winners' columns.

#import load/tile
#import select/output
#import select/radix_select

fn winner_count(row: Row) -> u32 {
    return min(params.k, row.length);
}

fn own_bin_at(row: Row, round: u32) -> u32 {
    return row.scratch + params.bins_offset + round * BINS + thread;
}

// The keys that agree with the k-th best in the bytes that have been counted.
fn range_after(row: Row, rounds: u32) -> KeyRange {
    var range = key_range(0u, KEY_MAX, 0u, 0u);
    for (var round = 0u; round < rounds; round++) {
        range = narrow(range, atomicLoad(&scratch[own_bin_at(row, round)]), winner_count(row));
    }
    return range;
}

fn final_threshold(row: Row) -> Threshold {
    return threshold_of(range_after(row, ELEMENT_BYTES), winner_count(row), 0u);
}

// Blocked: a thread takes consecutive octets, since flags must be in column order.
fn first_flagged_octet(tile: u32) -> u32 {
    return (tile * THREADS + thread) * OCTETS;
}

fn flag_tile(row: Row, tile: u32, threshold: Threshold) -> Flags {
    var flags = Flags(0u);
#unroll step OCTETS
    flags |= flag_octet(load_octet(row, first_flagged_octet(tile) + step), threshold, 8u * step);
#endunroll
    return flags;
}

fn load_tile_counts(row: Row, tile: u32) -> vec2<u32> {
    let at = row.scratch + 2u * tile;
    return vec2(atomicLoad(&scratch[at]), atomicLoad(&scratch[at + 1u]));
}

fn store_tile_counts(row: Row, tile: u32, counts: vec2<u32>) {
    atomicStore(&scratch[row.scratch + 2u * tile], counts.x);
    atomicStore(&scratch[row.scratch + 2u * tile + 1u], counts.y);
}

// Merges move the winners between scratch and the output, and the last ends in the output.
fn load_winner(row: Row, in_scratch: u32, slot: u32) -> u32 {
    if (in_scratch == 1u) {
        return atomicLoad(&scratch[row.scratch + params.candidates_offset + slot]);
    }
    return indices[index_at(row, slot)];
}

fn store_winner(row: Row, in_scratch: u32, slot: u32, column: u32) {
    if (in_scratch == 1u) {
        atomicStore(&scratch[row.scratch + params.candidates_offset + slot], column);
    } else {
        indices[index_at(row, slot)] = column;
    }
}
