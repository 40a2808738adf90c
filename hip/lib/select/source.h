// What a workgroup selects from. A source has `octets` to load, SPAN at a time, and gives padding
// past them. It has at least `size` real keys, if that is below k. `place` says where one of its
// octets lies among the maxima or in the row.
#pragma once

#include "chunk_max.h"

// Maxima are written by whole tiles, so the last octet is padded.
struct ChunkMaxima {
    static constexpr u32 SPAN = 4;
    const u32* maxima;
    u32 size;
    u32 octets = divide_up(size, 8);

    DEVICE u32 place(u32 octet) const { return octet; }

    DEVICE Keys<SPAN> load(Octets<SPAN> own) const {
        Keys<SPAN> keys = {};
        if constexpr (LOADS_A_TURN >= SPAN) {
            // In a branch, each would be waited for.
            UNROLL(step, SPAN)
                keys.load_octet(step, maxima + 8 * lesser(own.octet[step], octets - 1));
            loads_first<2 * SPAN>();
            UNROLL(step, SPAN)
                UNROLL(i, 8) keys.octet[step][i] &= own.octet[step] < octets ? ~0u : 0;
            return keys;
        }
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
    DEVICE Keys<SPAN> load(Octets<SPAN> own) const { return row.load(own); }
};

// A row of one round, which is read once, as `wave_octets`, and stays in registers.
template <u32 OCTETS> struct RowInRegisters {
    static constexpr u32 SPAN = OCTETS;
    mutable Keys<SPAN> keys;
    u32 size;
    u32 octets = divide_up(size, 8);

    DEVICE u32 place(u32 octet) const { return octet; }

    DEVICE const Keys<SPAN>& load(Octets<SPAN>) const {
        keys.change_each([](u32 key) { return opaque_vector(key); });
        return keys;
    }
};

// The most threads that can each have a part of a source.
template <class Source> DEVICE u32 readers(const Source& source) { return source.octets; }

template <u32 OCTETS> DEVICE u32 readers(const RowInRegisters<OCTETS>& row) {
    return divide_up(row.octets, OCTETS);
}

// The first of every `gap` chunks. It serves only a guess: it has no `size`, and may give real keys
// past its octets.
struct SampledChunks {
    static constexpr u32 SPAN = NATIVE_VALUE_SPAN;
    const Row& row;
    u32 gap;
    u32 octets = row.length / (CHUNK * gap) * CHUNK_OCTETS;

    DEVICE u32 place(u32 octet) const {
        return octet / CHUNK_OCTETS * CHUNK_OCTETS * gap + octet % CHUNK_OCTETS;
    }

    DEVICE Keys<SPAN> load(Octets<SPAN> own) const {
        UNROLL(step, SPAN) own.octet[step] = place(own.octet[step]);
        return row.load(own);
    }
};

struct ListedChunks {
    static constexpr u32 SPAN = NATIVE_VALUE_SPAN;
    const Row& row;
    const u32* chunks;
    u32 octets;
    u32 size = row.length;

    DEVICE u32 place(u32 octet) const {
        if (octet >= octets) return PAST_EVERY_ROW;
        return chunks[octet / CHUNK_OCTETS] * CHUNK_OCTETS + octet % CHUNK_OCTETS;
    }

    DEVICE Keys<SPAN> load(Octets<SPAN> own) const {
        UNROLL(step, SPAN) own.octet[step] = place(own.octet[step]);
        return row.load(own);
    }
};
