// The slot that a row of the batch uses. `src/kernel/slot.rs` has its layout.
//
// A row whose map entry names no slot reads the first one, and is refused before it writes.

#if TREES
#import base/scratch
#import sample/notes
#endif

struct Slot {
    // The row's entry in the map.
    index: u32,
    first_quad: u32,
    header: SlotHeader,
    // In verification, how many drafts lead to this row, up to one too many.
    drafted: u32,
}

// The token that column 0 stands for. It is a multiple of 8, and under masks of 32.
fn token_base() -> u32 {
    return SHARDED * params.token_base;
}

fn has_slot_map() -> bool {
    return MAPPED == 1u && params.slot_map_at != NONE;
}

fn verifies() -> bool {
    return MAPPED == 1u && params.accepted_at != NONE;
}

fn is_padding(index: u32) -> bool {
    return MAPPED == 1u && index == NONE;
}

fn names_no_slot(index: u32) -> bool {
    return MAPPED == 1u && index >= params.slot_count;
}

fn slot_of(batch_row: u32) -> u32 {
    if (!has_slot_map()) {
        return batch_row;
    }
    return slot_map[params.slot_map_at + batch_row];
}

fn first_quad_of(index: u32) -> u32 {
    return (params.slots_at + index * params.slot_words) / 4u;
}

fn open_slot(batch_row: u32) -> Slot {
    let index = slot_of(batch_row);
    let first_quad = first_quad_of(select(index, 0u, names_no_slot(index)));
    let header = load_slot_header(first_quad);
#if TREES
    let drafted = scratch_word(notes_at(batch_row) + NOTE_DEPTH);
#else
    var drafted = 0u;
    if (verifies() && !is_padding(index)) {
        let most = min(batch_row, MAX_DRAFT + 1u);
        while (drafted < most && slot_of(batch_row - drafted - 1u) == index) {
            drafted++;
        }
    }
#endif
    return Slot(index, first_quad, header, drafted);
}

#if READS_DRAFTS
// One of the drafts that lead to a row. The last has 0.
fn drafted_token(batch_row: u32, back: u32) -> u32 {
#if TREES
    return scratch_word(notes_at(batch_row) - back - 1u);
#else
    return drafts[params.drafts_at + batch_row - back - 1u];
#endif
}
#endif

// With the draft's earlier tokens.
fn history_length(slot: Slot) -> u32 {
    return slot.header.length + slot.drafted;
}

// Whether the penalties or the rules need more tokens than the ring holds.
fn has_outgrown_ring(slot: Slot) -> bool {
    let length = history_length(slot);
    let penalised = min(slot.header.window, length - min(length, slot.header.first_penalised));
    let seen = max(penalised, RULES * min(slot.header.look_back, length));
    return seen > min(params.ring_capacity, length - min(length, slot.header.first_held));
}

fn extra(slot: Slot, place: u32) -> u32 {
    return slots[slot.first_quad + SLOT_HEADER_QUADS + place / 4u][place % 4u];
}

fn has_order(slot: Slot, order: u32) -> bool {
    return (extra(slot, EXTRA_ORDER) & order) != 0u;
}

fn listed_word(slot: Slot, word: u32) -> u32 {
    return slots[slot.first_quad + SLOT_LIST_QUADS + word / 4u][word % 4u];
}

// How many entries of a sorted list are for lower tokens. They lie `gap` words apart from `start`.
fn lower_bound(slot: Slot, token: u32, start: u32, gap: u32, count: u32) -> u32 {
    var entry = 0u;
    for (var step = 1u << firstLeadingBit(count | 1u); step > 0u; step /= 2u) {
        if (entry + step <= count && listed_word(slot, start + gap * (entry + step - 1u)) < token) {
            entry += step;
        }
    }
    return entry;
}

fn stop_token(slot: Slot, entry: u32) -> u32 {
    return listed_word(slot, entry);
}

fn bias_count(slot: Slot) -> u32 {
    return ADJUSTED * slot.header.bias_count;
}

fn bias_token(slot: Slot, entry: u32) -> u32 {
    return listed_word(slot, params.stop_capacity + 2u * entry);
}

fn bias_amount(slot: Slot, entry: u32) -> u32 {
    return listed_word(slot, params.stop_capacity + 2u * entry + 1u);
}

fn first_ring_quad(slot: Slot) -> u32 {
    return slot.first_quad + params.ring_offset / 4u;
}

// One thread does this, after a barrier by which the others have used all that they read of the
// slot. The ring is indexed modulo its capacity, so any length stays inside it.
fn append_token(slot: Slot, token: u32, stops: bool) -> SlotHeader {
    var header = slot.header;
    if (params.ring_capacity != 0u) {
        let place = header.length % params.ring_capacity;
        slots[first_ring_quad(slot) + place / 4u][place % 4u] = token;
    }
    let lap = select(0u, max(params.ring_capacity, 1u), header.length >= LONGEST_HISTORY);
    header.length = header.length + 1u - lap;
    header.position += 1u;
    header.stopped = select(0u, token + 1u, stops);
    store_slot_counters(slot.first_quad, header);
    return header;
}
