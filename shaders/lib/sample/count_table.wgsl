// A slot's table of the penalties' counts, which spares a step most of a long history.
//
// It stands for the history up to a multiple of RECOUNT_STEP, and only while no token leaves the
// window. A row reads it if the slot's stamp says so, and otherwise makes it again, for its draw to
// stamp. So rows that share a slot all read, or all write the same words.
//
// It has a quad for each tile, with where the tile's entries start and how many there are.
// Both are clamped to the table. A shard has only some of the tiles, and so goes without.

#import base/fixed
#import sample/slot

// An entry is a token's place in its tile, and above that its count after the prompt, which is 0
// for a token that is only in the prompt.
const ENTRY_PLACES = 2048u;

fn table_quad(slot: Slot) -> u32 {
    return first_ring_quad(slot) + divide_up(params.ring_capacity, 4u);
}

fn table_quads() -> u32 {
    return (params.slot_words - params.ring_offset - params.ring_capacity) / 4u;
}

// How many of the history's first tokens the table is for.
fn counted_length(slot: Slot) -> u32 {
    let length = history_length(slot);
    let sees_all = slot.header.window >= max(length - min(length, slot.header.first_penalised), 1u);
    let has_table = (SHARDED == 0u) & (table_quads() > COUNTED_TILES);
    let serves = sees_all & (length < LONGEST_COUNTED) & has_table;
    return select(0u, slot.header.length / RECOUNT_STEP * RECOUNT_STEP, serves);
}

fn count_stamp(slot: Slot) -> u32 {
    return params.columns * (LONGEST_COUNTED / RECOUNT_STEP) + counted_length(slot) / RECOUNT_STEP;
}

fn has_stale_counts(slot: Slot) -> bool {
    return (counted_length(slot) != 0u) & (slot.header.count_stamp != count_stamp(slot));
}

fn entry_quad(slot: Slot, quad: u32) -> u32 {
    return table_quad(slot) + COUNTED_TILES + min(quad, table_quads() - COUNTED_TILES - 1u);
}
