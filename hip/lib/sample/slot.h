// The slot that a row of the batch uses. `src/kernel/slot.rs` has its layout.
//
// A row whose map entry names no slot reads the first one, and is refused before it writes.
#pragma once

#include "notes.h"

DEVICE bool verifies(const Arguments& args) { return args.params.accepted_at != NONE; }

DEVICE u32 slot_of(const Arguments& args, u32 batch_row) {
    return args.slot_map ? load_uniform(args.slot_map + batch_row) : batch_row;
}

// How many entries of a sorted list are for lower tokens. They lie `gap` words apart.
DEVICE u32 lower_bound(u32 token, const u32* list, u32 gap, u32 count) {
    u32 entry = 0;
    KEEP_ROLLED
    for (u32 step = 1u << highest_bit(count | 1); step > 0; step /= 2) {
        if (entry + step <= count && list[gap * (entry + step - 1)] < token) entry += step;
    }
    return entry;
}

struct Slot {
    const Params& params;
    // The row's entry in the map.
    u32 index;
    u32* words;
    // In verification, how many drafts lead to this row, up to one too many.
    u32 drafted;

    DEVICE bool is_padding() const { return index == NONE; }
    DEVICE bool is_missing() const { return index >= params.slot_count; }

    DEVICE u32* extras() const { return words + 4 * SLOT_HEADER_QUADS; }
    // For a setting, which no launch changes.
    DEVICE u32 extra(u32 place) const { return load_uniform(extras() + place); }
    DEVICE bool has_order(u32 order) const { return (extra(EXTRA_ORDER) & order) != 0; }

    DEVICE const u32* stop_tokens() const { return words + 4 * SLOT_LIST_QUADS; }
    DEVICE const u32* bias() const { return stop_tokens() + params.stop_capacity; }
    DEVICE u32 bias_token(u32 entry) const { return bias()[2 * entry]; }
    DEVICE u32 bias_amount(u32 entry) const { return bias()[2 * entry + 1]; }
    DEVICE u32* ring() const { return words + params.ring_offset; }

    // One thread does this, after a barrier by which the others have used all that they need of the
    // slot's counters: what they load of those later may be old or new. The ring is indexed modulo
    // its capacity, so any length stays inside it.
    DEVICE void append(u32 token, bool stops) const {
        Quad counters = load_quad(words);
        u32 length = counters.word[SLOT_LENGTH], capacity = params.ring_capacity;
        if (capacity != 0) ring()[length % capacity] = token;
        counters.word[SLOT_LENGTH] += 1 - (length >= LONGEST_HISTORY ? greater(capacity, 1u) : 0);
        counters.word[SLOT_POSITION] += 1;
        counters.word[SLOT_STOPPED] = stops ? token + 1 : 0;
        store_quad(words, counters);
    }
};

DEVICE Slot slot_at(const Arguments& args, u32 index) {
    Slot slot = {args.params, index};
    slot.words =
        in_global(args.slots) + (slot.is_missing() ? 0 : slot.index) * args.params.slot_words;
    return slot;
}

DEVICE Slot open_slot(const Arguments& args, u32 batch_row) {
    Slot slot = slot_at(args, slot_of(args, batch_row));
    if (verifies(args) && !slot.is_padding()) {
        if (args.constants.trees) {
            slot.drafted = load_uniform(notes_of(args) + NOTE_DEPTH);
            return slot;
        }
        u32 most = lesser(batch_row, MAX_DRAFT + 1);
        // Counting back from the row's number would hold one more scalar register.
        const u32* own = args.slot_map + batch_row;
        while (slot.drafted < most && load_uniform(own - slot.drafted - 1) == slot.index) {
            slot.drafted++;
        }
    }
    return slot;
}

// Just past the last of the drafts that lead to a row.
DEVICE const u32* drafts_before(const Arguments& args, u32 batch_row) {
    return args.constants.trees ? notes_of(args) : in_global(args.drafts) + batch_row;
}
