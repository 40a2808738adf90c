// How a draft ranks its tokens: by key, or as the plain sampler would with a slot's next noise.
//
// The slot's words only enter arithmetic, so garbage there stays in bounds.
#pragma once

#include "../softmax/score.h"
#include "../workgroup/reduce_scan.h"
#include "gumbel.h"

DEVICE SlotHeader draft_header(const Arguments& args) {
    return load_uniform(reinterpret_cast<const SlotHeader*>(args.slots));
}

DEVICE Scale draft_scale(const SlotHeader& header) {
    return {header[SLOT_SCALE_MANTISSA], header[SLOT_SCALE_SHIFT]};
}

DEVICE bool has_bad_slot(const Arguments& args) {
    if (!args.slots) return false;
    SlotHeader header = draft_header(args);
    return (header[SLOT_FLAGS] & ~ALL_FLAGS) != SLOT_TAG || !draft_scale(header).is_valid();
}

// A key's rank has the inverted token below it, so only those with noise can tie. Every score lies
// above the keys that get none.
struct alignas(16) Drafted {
    u64 rank;
    u32 token;

    // In this round's step.
    static DEVICE Drafted of(const Arguments& args, u32 key, u32 token) {
        Drafted by_key = {u64(key) << 32 | ~token, token};
        if (!args.slots) return by_key;
        SlotHeader header = draft_header(args);
        if ((header[SLOT_FLAGS] & FLAG_GREEDY) || key <= KEY_WORST_INFINITY) return by_key;
        Noise noise = {header[SLOT_SEED_LOW], header[SLOT_SEED_HIGH], header[SLOT_STREAM],
            header[SLOT_POSITION] + args.params.round};
        return {draft_scale(header).score(key) + gumbel(noise.word(token)), token};
    }

    // The other has the higher token, and loses a tie.
    DEVICE Drafted or_better(Drafted other) const {
        bool wins = other.rank > rank;
        return {wins ? other.rank : rank, wins ? other.token : token};
    }

    DEVICE Drafted best_in(Workgroup& group, const Arguments& args) const {
        u64 best = group.max(rank);
        return {best, ~(args.slots ? group.max(rank == best ? ~token : 0) : u32(best))};
    }
};
