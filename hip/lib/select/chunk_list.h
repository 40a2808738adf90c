// A workgroup lists the chunks whose records may matter, in any order, and then reads only those.
// With more than its capacity it reads the whole row instead.
//
// A barrier must come between reading one list and starting the next.
#pragma once

#include "cutoff.h"
#include "records.h"

// A row with its records, and which of them are the maxima of its keys.
template <bool LONG_ROWS> struct SurveyedRow {
    using Round = typename Records<LONG_ROWS>::Round;
    static constexpr u32 ROUND_RECORDS = 4 * Records<LONG_ROWS>::SPAN;
    static constexpr u32 CAPACITY = LONG_ROWS ? MOST_LISTED_CHUNKS : SHORT_ROW / CHUNK;

    Claimant& group;
    Row row;
    Records<LONG_ROWS> records;
    u32 maxima = MAXIMA;

    // A row has at most 2¹⁵ chunks.
    static DEVICE u16* listed() {
        static LDS u16 chunks[CAPACITY];
        return chunks;
    }

    // `flags` has a bit for each of this thread's records in a round.
    DEVICE void list(u32 first, u32 flags) const {
        if (flags == 0) return;
        for (u32 slot = group.claim(count_ones(flags)); flags != 0 && slot < CAPACITY;
            flags &= flags - 1) {
            listed()[slot++] = u16(records.chunk_of(first, lowest_bit(flags)));
        }
    }

    // A bit for each record of a round that passes a test.
    template <class Test> static DEVICE u32 flag_records(Test test) {
        u32 flags = 0;
        UNROLL(i, ROUND_RECORDS) flags = opaque_vector(2 * flags + test(ROUND_RECORDS - 1 - i));
        return flags;
    }

    // Lists the chunks that may hold a token that a cutoff keeps, and counts them. A maximum stands
    // at its quad's first column.
    DEVICE u32 chunks_within(Cutoff cutoff) const {
        records.for_rounds([&](u32 first) {
            Round best = records.load_round(maxima, first);
            list(first, flag_records([&](u32 record) {
                return cutoff.keeps(best[record], CHUNK * records.chunk_of(first, record & ~3));
            }));
        });
        return group.finish_claims();
    }

    // How many octets there are to read, for a list of so many chunks.
    DEVICE u32 places(u32 chunks) const {
        return chunks <= CAPACITY ? chunks * CHUNK_OCTETS : row.octets();
    }

    DEVICE u32 octet_at(u32 chunks, u32 place) const {
        if (chunks > CAPACITY) return place;
        return listed()[place / CHUNK_OCTETS] * CHUNK_OCTETS + place % CHUNK_OCTETS;
    }

    // Calls `visit(octet, keys)` for this thread's share of them.
    template <class Visit> DEVICE void for_octets(u32 chunks, Visit visit) const {
        KEEP_ROLLED
        for (u32 place = group.thread; place < places(chunks); place += SAMPLER_THREADS) {
            u32 octet = octet_at(chunks, place);
            visit(octet, row.load_octet(octet));
        }
    }

    // The same with the next octet in flight, for a list that is often long.
    template <class Visit> DEVICE void walk(u32 chunks, Visit visit) const {
        auto fetch = [&](u32 place) {
            return row.fetch(
                Octets<1>{{place < places(chunks) ? octet_at(chunks, place) : PAST_EVERY_ROW}});
        };
        Fetched<1> next = fetch(group.thread);
        KEEP_ROLLED
        for (u32 place = group.thread; place < places(chunks); place += SAMPLER_THREADS) {
            Fetched<1> own = next;
            next = fetch(place + SAMPLER_THREADS);
            visit(own.places.octet[0], row.decode(own));
        }
    }
};
