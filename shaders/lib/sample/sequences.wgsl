// The rules' lists in a slot. In a list of sequences, NONE comes between them.
//
// Each list is clamped to the room that the earlier ones leave before the ring.

#import sample/history

struct List {
    // Among the slot's listed words.
    first: u32,
    count: u32,
}

fn rule_list(slot: Slot, which: u32) -> List {
    let counts = slots[slot.first_quad + SLOT_HEADER_QUADS + EXTRA_LISTS / 4u];
    let room = params.ring_offset - 4u * SLOT_LIST_QUADS;
    var list = List(params.stop_capacity + 2u * params.bias_capacity, 0u);
#unroll i 4
    if (i <= which) {
        list.first += list.count;
        list.count = min(counts[i], room - list.first);
    }
#endunroll
    return list;
}

// The token of an entry that ends a sequence, and otherwise NONE.
fn last_token(slot: Slot, list: List, entry: u32) -> u32 {
    let next = listed_word(slot, list.first + min(entry + 1u, list.count - 1u));
    let is_last = (next == NONE) | (entry + 1u == list.count);
    return select(NONE, listed_word(slot, list.first + entry), is_last);
}

// Whether the history has the tokens that lead up to an entry, from so far back.
fn leads_up_to(slot: Slot, history: History, list: List, entry: u32, back: u32) -> bool {
    for (var step = 0u; step < entry; step++) {
        let token = listed_word(slot, list.first + entry - step - 1u);
        if (token == NONE) {
            break;
        }
        if (back + step >= history.held || token_back(history, back + step) != token) {
            return false;
        }
    }
    return true;
}

// Whether a next token would complete one of the stop sequences that end at some entries.
fn completes_stop(slot: Slot, batch_row: u32, token: u32, first_entry: u32, gap: u32) -> bool {
    let length = history_length(slot);
    if (token == NONE || length < max(slot.header.first_generated, slot.header.min_length)) {
        return false;
    }
    let list = rule_list(slot, LIST_STOP_SEQUENCES);
    var history = open_history(slot, batch_row);
    history.held = min(history.held, length - slot.header.first_generated);
    for (var entry = first_entry; entry < list.count; entry += gap) {
        if (last_token(slot, list, entry) == token && leads_up_to(slot, history, list, entry, 0u)) {
            return true;
        }
    }
    return false;
}
