// What a workgroup selects from. A source has `octets` to load, SPAN at a time, and gives padding
// past them. It has at least `size` real keys, if that is below k. `place` says where one of its
// octets lies among the maxima or in the row.
#pragma once

#include "../load/row.h"

// Maxima are written by whole tiles, so the last octet is padded.
struct RunMaxima {
    static constexpr u32 SPAN = 4;
    const u32* maxima;
    u32 size;
    u32 octets = divide_up(size, 8);

    DEVICE u32 place(u32 octet) const { return octet; }

    DEVICE Keys<SPAN> load(Places<SPAN> own) const {
        Keys<SPAN> keys = {};
        UNROLL(step, SPAN) {
            if (own.octet[step] < octets) keys.load_octet(step, maxima + 8 * own.octet[step]);
        }
        return keys;
    }
};

template <u32 OCTETS = NATIVE_VALUE_SPAN> struct WholeRow {
    static constexpr u32 SPAN = OCTETS;
    const Row& row;
    u32 size = row.length;
    u32 octets = row.octets();

    DEVICE u32 place(u32 octet) const { return octet; }
    DEVICE Keys<SPAN> load(Places<SPAN> own) const { return row.load(own); }
};

// A row of one round, which is read once, as `wave_places`, and stays in registers.
template <u32 OCTETS> struct HeldRow {
    static constexpr u32 SPAN = OCTETS;
    mutable Keys<SPAN> keys;
    u32 size;
    u32 octets = divide_up(size, 8);

    DEVICE u32 place(u32 octet) const { return octet; }

    DEVICE const Keys<SPAN>& load(Places<SPAN>) const {
        keys.change_each([](u32 key) { return own_afresh(key); });
        return keys;
    }
};

// The most threads that can each have a part of a source.
template <class Source> DEVICE u32 readers(const Source& source) { return source.octets; }

template <u32 OCTETS> DEVICE u32 readers(const HeldRow<OCTETS>& held) {
    return divide_up(held.octets, OCTETS);
}

// The first of every `gap` runs. It serves only a guess: it has no `size`, and may give real keys
// past its octets.
struct SampledRuns {
    static constexpr u32 SPAN = NATIVE_VALUE_SPAN;
    const Row& row;
    u32 gap;
    u32 octets = row.length / (RUN * gap) * RUN_OCTETS;

    DEVICE u32 place(u32 octet) const {
        return octet / RUN_OCTETS * RUN_OCTETS * gap + octet % RUN_OCTETS;
    }

    DEVICE Keys<SPAN> load(Places<SPAN> own) const {
        UNROLL(step, SPAN) own.octet[step] = place(own.octet[step]);
        return row.load(own);
    }
};

struct ListedRuns {
    static constexpr u32 SPAN = NATIVE_VALUE_SPAN;
    const Row& row;
    const u32* runs;
    u32 octets;
    u32 size = row.length;

    DEVICE u32 place(u32 octet) const {
        if (octet >= octets) return PAST_EVERY_ROW;
        return runs[octet / RUN_OCTETS] * RUN_OCTETS + octet % RUN_OCTETS;
    }

    DEVICE Keys<SPAN> load(Places<SPAN> own) const {
        UNROLL(step, SPAN) own.octet[step] = place(own.octet[step]);
        return row.load(own);
    }
};
