// The rules' lists in a slot. In a list of sequences, NONE comes between them.
//
// Each list is clamped to the room that the earlier ones leave before the ring.
#pragma once

#include "history.h"

struct RuleList {
    const u32* words;
    u32 count = 0;

    DEVICE RuleList(const Slot& slot, u32 which) {
        u32 first = 4 * SLOT_LIST_QUADS + slot.params.stop_capacity + 2 * slot.params.bias_capacity;
        UNROLL(list, which + 1) {
            first += count;
            count = lesser(slot.extra(EXTRA_LISTS + list), slot.params.ring_offset - first);
        }
        words = slot.words + first;
    }

    // The token of an entry that ends a sequence, and otherwise NONE.
    DEVICE u32 last_token(u32 entry) const {
        u32 own = words[entry], next = words[lesser(entry + 1, count - 1)];
        return next == NONE || entry + 1 == count ? own : NONE;
    }

    // Whether the history has the tokens that lead up to an entry, from so far back.
    DEVICE bool leads_up_to(const History& history, u32 entry, u32 back) const {
        KEEP_ROLLED
        for (; entry != 0 && words[entry - 1] != NONE; entry--, back++) {
            if (back >= history.held || history[back] != words[entry - 1]) return false;
        }
        return true;
    }
};

// Whether a token that follows the first `length` of a slot's text, and any draft, would complete
// one of the stop sequences that end at some entries.
DEVICE bool completes_stop(
    const Slot& slot, u32 length, const u32* drafts, u32 token, u32 first_entry, u32 gap) {
    u32 prompt = slot.words[SLOT_FIRST_GENERATED], all = length + slot.drafted;
    if (token == NONE || all < greater(prompt, slot.words[SLOT_MIN_LENGTH])) return false;
    RuleList list(slot, LIST_STOP_SEQUENCES);
    History history(slot, length, drafts);
    history.held = lesser(history.held, all - prompt);
    KEEP_ROLLED
    for (u32 entry = first_entry; entry < list.count; entry += gap) {
        if (list.last_token(entry) == token && list.leads_up_to(history, entry, 0)) return true;
    }
    return false;
}
