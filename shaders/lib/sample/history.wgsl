// A row's history, read backwards: the draft's earlier tokens, and then the ring's.
//
// No more are read than the draft has and the ring holds, so garbage in a slot stays in bounds.

#import sample/slot

struct History {
    // How many of its last tokens can be read.
    held: u32,
    drafted: u32,
    batch_row: u32,
    first_quad: u32,
    // The place in the ring after its last token.
    end: u32,
}

fn open_history(slot: Slot, batch_row: u32) -> History {
    let length = slot.header.length;
    let in_ring = min(length - min(length, slot.header.first_held), params.ring_capacity);
    let drafted = READS_DRAFTS * slot.drafted;
    let end = length % max(params.ring_capacity, 1u);
    return History(in_ring + drafted, drafted, batch_row, first_ring_quad(slot), end);
}

// For a place below `held`. The last token has 0.
fn token_back(history: History, back: u32) -> u32 {
#if READS_DRAFTS
    if (back < history.drafted) {
        return drafted_token(history.batch_row, back);
    }
#endif
    let unwrapped = history.end + history.drafted - back - 1u;
    let place = min(unwrapped, unwrapped + params.ring_capacity);
    return slots[history.first_quad + place / 4u][place % 4u];
}
