// The slot that a row of the batch uses: the twin of `src/kernel/slot.rs`.
//
// A row whose map entry names no slot reads the first one, and is refused before it writes.

#import base/params

struct OwnSlot {
    // The row's entry in the map.
    index: u32,
    first_quad: u32,
    header: SlotHeader,
    // In verification, how many rows of its sequence come before this one, up to one too many.
    drafted: u32,
}

var<private> own_slot: OwnSlot;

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

fn open_slot(batch_row: u32) {
    let index = slot_of(batch_row);
    let first_word = select(index, 0u, names_no_slot(index)) * params.slot_words;
    own_slot.index = index;
    own_slot.first_quad = (params.slots_at + first_word) / 4u;
    own_slot.header = load_slot_header(own_slot.first_quad);
    if (verifies() && !is_padding(index)) {
        let most = min(batch_row, MAX_DRAFT + 1u);
        while (own_slot.drafted < most && slot_of(batch_row - own_slot.drafted - 1u) == index) {
            own_slot.drafted++;
        }
    }
}

// With the draft's earlier tokens.
fn history_length() -> u32 {
    return own_slot.header.length + own_slot.drafted;
}

fn listed_word(word: u32) -> u32 {
    return slots[own_slot.first_quad + SLOT_HEADER_QUADS + word / 4u][word % 4u];
}

// How many entries of a sorted list are for lower tokens. They lie `gap` words apart from `start`.
fn first_entry_from(token: u32, start: u32, gap: u32, count: u32) -> u32 {
    var entry = 0u;
    for (var step = 1u << firstLeadingBit(count | 1u); step > 0u; step /= 2u) {
        if (entry + step <= count && listed_word(start + gap * (entry + step - 1u)) < token) {
            entry += step;
        }
    }
    return entry;
}

fn stop_token(entry: u32) -> u32 {
    return listed_word(entry);
}

fn bias_token(entry: u32) -> u32 {
    return listed_word(params.stop_capacity + 2u * entry);
}

fn bias_amount(entry: u32) -> u32 {
    return listed_word(params.stop_capacity + 2u * entry + 1u);
}

fn first_ring_quad() -> u32 {
    return own_slot.first_quad + params.ring_offset / 4u;
}
