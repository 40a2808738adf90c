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
    SlotHeader header = draft_header(args);
    return (header[SLOT_FLAGS] & ~ALL_FLAGS) != SLOT_TAG || !draft_scale(header).is_valid();
}

// Both kinds have `of`, for a token in this round's step; `or_better`, where the other has the
// higher token and loses a tie; and `best_in`.
template <bool SHARES_NOISE> struct Drafted;

// A key, and below it the inverted token.
template <> struct Drafted<false> {
    u64 rank;

    static DEVICE Drafted of(const Arguments&, u32 key, u32 token) {
        return {u64(key) << 32 | ~token};
    }
    DEVICE u32 token() const { return ~u32(rank); }
    DEVICE Drafted or_better(Drafted other) const { return {greater(rank, other.rank)}; }
    DEVICE Drafted best_in(Workgroup& group) const { return {group.max(rank)}; }
};

// Every score lies above the keys that get no noise.
template <> struct alignas(16) Drafted<true> {
    u64 rank;
    u32 id;

    static DEVICE Drafted of(const Arguments& args, u32 key, u32 token) {
        SlotHeader header = draft_header(args);
        bool is_greedy = (header[SLOT_FLAGS] & FLAG_GREEDY) || header[SLOT_TOP_K] == 1;
        if (is_greedy || key <= KEY_WORST_INFINITY) return {u64(key) << 32, token};
        Noise noise = {header[SLOT_SEED_LOW], header[SLOT_SEED_HIGH], header[SLOT_STREAM],
            header[SLOT_POSITION] + args.params.round};
        return {draft_scale(header).score(key) + gumbel(noise.word(token)), token};
    }

    DEVICE u32 token() const { return id; }

    DEVICE Drafted or_better(Drafted other) const {
        bool wins = other.rank > rank;
        return {wins ? other.rank : rank, wins ? other.id : id};
    }

    DEVICE Drafted best_in(Workgroup& group) const {
        u64 best = group.max(rank);
        return {best, ~group.max(rank == best ? ~id : 0)};
    }
};
