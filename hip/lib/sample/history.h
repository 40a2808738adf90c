// A row's history, read backwards: the draft's earlier tokens, and then the ring's.
//
// No more are read than the draft has and the ring holds, so garbage in a slot stays in bounds.
#pragma once

#include "slot.h"

struct History {
    // How many of its last tokens can be read.
    u32 held;
    u32 drafted;
    // Just past the draft's last.
    const u32* drafts;
    const u32* ring;
    u32 capacity;
    // The place in the ring after its last token.
    u32 end;

    // With the first `length` tokens of the slot's text. Without a draft, `drafts` can be any
    // pointer but a literal null, on which clang 22 crashes.
    DEVICE History(const Slot& slot, u32 length, const u32* drafts)
        : drafted(slot.drafted),
          drafts(drafts),
          ring(slot.ring()),
          capacity(slot.params.ring_capacity) {
        held = lesser(length - lesser(length, slot.words[SLOT_FIRST_HELD]), capacity) + drafted;
        end = length % greater(capacity, 1u);
    }

    // For a place below `held`. The last token has 0.
    DEVICE u32 operator[](u32 back) const {
        u32 unwrapped = end + drafted - back - 1;
        return *in_global(
            back < drafted ? drafts - back - 1 : ring + lesser(unwrapped, unwrapped + capacity));
    }
};
