// What the dispatches of the general top-k share. For each row, scratch holds two counts a tile,
// a histogram for each byte of the key, and a list of up to min(k, length) columns.

#import load/tile
#import workgroup/compact
#import select/output

fn winner_count() -> u32 {
    return min(params.k, row.length);
}

fn histogram_place(round: u32) -> u32 {
    return row.scratch + params.bins_offset + round * BINS + thread;
}

// The keys that agree with the k-th best in the bytes that have been counted.
fn window_after(rounds: u32) -> Window {
    var window = window_of(0u, KEY_MAX, 0u, 0u);
    for (var round = 0u; round < rounds; round++) {
        window = narrow(window, atomicLoad(&scratch[histogram_place(round)]), winner_count());
    }
    return window;
}

fn final_cut() -> Cut {
    return cut_of(window_after(ELEMENT_BYTES), winner_count(), 0u);
}

// Threads take consecutive octets here, since marks must be in column order.
fn first_marked_octet(tile: u32) -> u32 {
    return (tile * THREADS + thread) * OCTETS;
}

fn mark_tile(tile: u32, cut: Cut) -> Marks {
    var marks = Marks(0u);
#unroll step OCTETS
    marks |= mark_octet(load_octet(first_marked_octet(tile) + step), cut, 8u * step);
#endunroll
    return marks;
}

fn load_tile_counts(tile: u32) -> vec2<u32> {
    let at = row.scratch + 2u * tile;
    return vec2(atomicLoad(&scratch[at]), atomicLoad(&scratch[at + 1u]));
}

fn store_tile_counts(tile: u32, counts: vec2<u32>) {
    atomicStore(&scratch[row.scratch + 2u * tile], counts.x);
    atomicStore(&scratch[row.scratch + 2u * tile + 1u], counts.y);
}

// Merges move the winners between scratch and the output, and the last ends in the output.
fn load_winner(in_scratch: u32, slot: u32) -> u32 {
    if (in_scratch == 1u) {
        return atomicLoad(&scratch[row.scratch + params.list_offset + slot]);
    }
    return indices[index_place(slot)];
}

fn store_winner(in_scratch: u32, slot: u32, column: u32) {
    if (in_scratch == 1u) {
        atomicStore(&scratch[row.scratch + params.list_offset + slot], column);
    } else {
        indices[index_place(slot)] = column;
    }
}
