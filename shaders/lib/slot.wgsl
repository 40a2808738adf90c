// The slot that a row of the batch uses: the twin of `src/plan/slot.rs`.
//
// A row whose map entry names no slot reads the first one, and is refused before it writes.

#import params

@group(0) @binding(4) var<storage, read_write> slots: array<u32>;
@group(0) @binding(7) var<storage, INPUT_ACCESS> slot_map: array<u32>;

struct OwnSlot {
    // The row's entry in the map.
    index: u32,
    first_word: u32,
    // In verification, how many rows of its sequence come before this one.
    drafted: u32,
}

var<private> own_slot: OwnSlot;

fn verifies() -> bool {
    return params.accepted_at != NONE;
}

fn slot_of(batch_row: u32) -> u32 {
    if (params.slot_map_at == NONE) {
        return batch_row;
    }
    return slot_map[params.slot_map_at + batch_row];
}

fn open_slot(batch_row: u32) {
    let index = slot_of(batch_row);
    var drafted = 0u;
    if (verifies() && index != NONE) {
        while (drafted < min(batch_row, MAX_DRAFT) && slot_of(batch_row - drafted - 1u) == index) {
            drafted++;
        }
    }
    let first_word = select(0u, index, index < params.slot_count) * params.slot_words;
    own_slot = OwnSlot(index, params.slots_at + first_word, drafted);
}

fn slot_word(word: u32) -> u32 {
    return slots[own_slot.first_word + word];
}

fn stop_token(entry: u32) -> u32 {
    return slot_word(SLOT_HEADER_WORDS + entry);
}

fn bias_token(entry: u32) -> u32 {
    return slot_word(SLOT_HEADER_WORDS + params.stop_capacity + 2u * entry);
}

fn bias_amount(entry: u32) -> u32 {
    return slot_word(SLOT_HEADER_WORDS + params.stop_capacity + 2u * entry + 1u);
}

fn ring_word(place: u32) -> u32 {
    return SLOT_HEADER_WORDS + params.stop_capacity + 2u * params.bias_capacity + place;
}
