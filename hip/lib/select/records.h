// What the sampler's survey records of each chunk: one word in each of a few arrays. A long row's
// lie in scratch, and a short row's in LDS. Both have room for whole tiles, whose chunks past the
// row are recorded as padding.
#pragma once

#include "../load/row.h"

enum Record : u32 {
    // Its best key.
    MAXIMA,
    // A bound on its best noisy score, as `ordered_bits`.
    BOUNDS,
    // Its mass over that of its best token, as a float.
    MASSES,
    // Its best key before any adjustment.
    RAW_MAXIMA,
    // A row that keeps a range has no bounds. The start of a tile's holds its moments.
    MOMENTS = BOUNDS,
};

template <bool LONG_ROWS> struct Records {
    // In a round, a thread has this many quads of records in flight, SAMPLER_THREADS apart.
    static constexpr u32 SPAN = LONG_ROWS ? RECORD_QUADS : 1;
    static constexpr u32 SHORT_CHUNKS = SHORT_ROW / CHUNK;

    struct Round {
        Quad quads[SPAN];

        DEVICE u32 operator[](u32 record) const { return quads[record / 4].word[record % 4]; }
    };

    u32* words;
    u32 stride, quads;

    DEVICE Records(const Arguments& args, const Row& row)
        : quads(divide_up(row.length, 4 * CHUNK)) {
        if constexpr (LONG_ROWS) {
            u32 spare = args.constants.tile_values - 1;
            words = row.scratch + args.params.candidates_offset;
            stride = ((row.length + spare) & ~spare) / CHUNK;
        } else {
            static LDS Quad in_lds[SHORT_CHUNKS];
            words = in_lds[0].word;
            stride = SHORT_CHUNKS;
        }
    }

    // The first thread of the chunk's quad writes it.
    DEVICE void store(u32 kind, u32 octet, u32 record) const {
        if (octet % CHUNK_OCTETS == 0) words[kind * stride + octet / CHUNK_OCTETS] = record;
    }

    DEVICE Quad load(u32 kind, u32 quad) const {
        return load_quad(words + (kind * stride + 4 * quad));
    }

    // Calls `visit(first)` with this thread's first quad of each round.
    template <class Visit> DEVICE void for_rounds(Visit visit) const {
        KEEP_ROLLED
        for (u32 first = thread_index(); first < quads; first += SPAN * SAMPLER_THREADS)
            visit(first);
    }

    // Past the row they are 0.
    DEVICE Round load_round(u32 kind, u32 first) const {
        Round round = {};
        UNROLL(step, SPAN) {
            u32 quad = first + step * SAMPLER_THREADS;
            if (quad < quads) round.quads[step] = load(kind, quad);
        }
        return round;
    }

    static DEVICE u32 chunk_of(u32 first, u32 record) {
        return 4 * (first + record / 4 * SAMPLER_THREADS) + record % 4;
    }
};
