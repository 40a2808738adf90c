// Counts, in LDS, how often each token of a tile is in a request's penalty window, flags those that
// its bias or its rules name, and lists all of these. The tile has one octet a thread.
//
// Every tile reads the whole of both lists, and drops the ids outside it. Of a long history, it
// reads only its own counts and the tokens since. The window is clamped to the ring's capacity, and
// a draft to the rows of its sequence. A token is listed only the first time that it is noted, so
// the list is no longer than the tile.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "count_table.h"

constexpr u32 PENALTY_TILE = 8 * STREAM_THREADS;
static_assert(PENALTY_TILE == ENTRY_PLACES);

// A token's word is these flags, and how often it came after the prompt.
constexpr u32 IN_PROMPT = 0x20000000;
constexpr u32 IS_RULED = 0x40000000;
constexpr u32 HAS_BIAS = 0x80000000;

struct alignas(16) TokenCounts {
    u32 words[PENALTY_TILE];
    u16 places[PENALTY_TILE];
    u32 count;
};

struct TokenCounter {
    const Request& request;
    TokenCounts& counts;
    // The tile's first token, and how many of its tokens the row has.
    u32 first, size;

    // A flag of 0 counts the token, at least once.
    DEVICE void note(u32 token, u32 flag, u32 times = 1) const {
        u32 place = token - first;
        if (place >= size) return;
        u32* word = &counts.words[place];
        if ((flag == 0 ? lds_add(word, times) : lds_or(word, flag)) == 0) {
            counts.places[lds_add(&counts.count, 1u)] = u16(place);
        }
    }

    // `index` counts from the start of the whole history.
    DEVICE void note_history(u32 token, u32 index) const {
        note(token, index < request.header[SLOT_PROMPT_LENGTH] ? IN_PROMPT : 0);
    }

    // Some of the ring's tokens. Few are in the tile, so they are sifted sixteen at a time. Returns
    // how many of the words that this thread read are for earlier tiles.
    DEVICE u32 note_ring(u32 oldest, u32 count) const {
        const u32* ring = request.slot.ring();
        u32 capacity = request.args.params.ring_capacity;
        u32 oldest_place = parked(oldest % capacity), earlier = 0;
        // The first and last quads of the window, and the last of the ring, may be used only in
        // part.
        u32 ring_quads = divide_up(capacity, 4), quads = lesser(count / 4 + 3, ring_quads);
        auto quad_place = [&](u32 quad) {
            u32 unwrapped = oldest_place / 4 + quad;
            return 4 * lesser(unwrapped, unwrapped - ring_quads);
        };
        KEEP_ROLLED
        for (u32 own = thread_index(); own < quads; own += 4 * STREAM_THREADS) {
            u32 inside = 0;
            UNROLL(step, 4) {
                u32 quad = own + step * STREAM_THREADS;
                Quad tokens = load_quad(ring + quad_place(lesser(quad, quads - 1)));
                u32 reach = quad < quads ? size : 0, start = quad < quads ? first : 0;
                UNROLL(i, 4) inside |= tokens.word[i] - first < reach ? 1u << (4 * step + i) : 0;
                UNROLL(i, 4) earlier += tokens.word[i] < start;
            }
            for (; inside != 0; inside &= inside - 1) {
                u32 bit = lowest_bit(inside);
                u32 place = quad_place(own + bit / 4 * STREAM_THREADS) + bit % 4;
                u32 age = lesser(place - oldest_place, place - oldest_place + capacity);
                if (place < capacity && age < count) note_history(ring[place], oldest + age);
            }
        }
        return earlier;
    }

    // A tile has no more entries than the history has of its tokens, so counting those of earlier
    // tiles finds it room.
    DEVICE void recount() const {
        Workgroup group(STREAM_THREADS);
        CountTable table = {request};
        u32 oldest = lesser(request.header[SLOT_FIRST_PENALISED], table.length());
        u32 start = group.sum(note_ring(oldest, table.length() - oldest)), bits = 0;
        // The list's order would differ among rows that share the table.
        UNROLL(i, 8) bits |= lesser(counts.words[8 * group.thread + i], 1u) << i;
        Scan<u32> entries = group.scan(count_ones(bits));
        for (u32 entry = start + entries.before; bits != 0; bits &= bits - 1) {
            u32 place = 8 * group.thread + lowest_bit(bits);
            table.entry(entry++) = place + counts.words[place] % IN_PROMPT * ENTRY_PLACES;
        }
        if (group.thread < 2) {
            table.of_tile(first / PENALTY_TILE)[group.thread] =
                group.thread == 0 ? start : entries.total;
        }
        barrier();
    }

    DEVICE void note_table() const {
        CountTable table = {request};
        const u32* own = table.of_tile(first / PENALTY_TILE);
        u32 start = own[0], total = lesser(own[1], PENALTY_TILE);
        KEEP_ROLLED
        for (u32 pair = thread_index(); pair < total; pair += 2 * STREAM_THREADS) {
            u32 entries[2];
            UNROLL(i, 2) entries[i] = table.entry(start + pair + i * STREAM_THREADS);
            UNROLL(i, 2) {
                if (pair + i * STREAM_THREADS >= total) break;
                u32 times = entries[i] / ENTRY_PLACES;
                note(first + entries[i] % ENTRY_PLACES, times == 0 ? IN_PROMPT : 0, times);
            }
        }
    }

    // The window is the end of the ring's tokens, and then the draft's earlier ones.
    DEVICE void note_recent(bool may_have_rules) const {
        u32 thread = thread_index(), length = request.header[SLOT_LENGTH],
            drafted = request.slot.drafted;
        u32 window = lesser(request.header[SLOT_WINDOW], request.args.params.ring_capacity);
        u32 from_draft = lesser(drafted, window), from_ring = lesser(window - from_draft, length);
        u32 recent = lesser(from_ring, length - CountTable{request}.length());
        if (recent > STREAM_THREADS) {
            note_ring(length - recent, recent);
        } else if (thread < recent) {
            u32 index = length - recent + thread;
            note_history(request.slot.ring()[index % request.args.params.ring_capacity], index);
        }
        if (thread < from_draft) {
            u32 token = *(drafts_before(request.args, request.batch_row) - thread - 1);
            note_history(token, length + drafted - thread - 1);
        }
        KEEP_ROLLED
        for (u32 entry = thread; entry < request.bias_count(); entry += STREAM_THREADS) {
            note(request.slot.bias_token(entry), HAS_BIAS);
        }
        if (may_have_rules && request.asks_for(FLAG_RULES) && 8 * thread < size) {
            u32 own = first + 8 * thread, column = request.column_of(own);
            u32 at = request.args.params.adjusted_bits_offset + column / CHUNK;
            for (u32 bits = request.row.scratch[at] >> column % CHUNK & 0xFF; bits != 0;
                bits &= bits - 1) {
                note(own + lowest_bit(bits), IS_RULED);
            }
        }
        barrier();
    }

    DEVICE void count(bool may_have_rules) const {
        u32 thread = thread_index();
        UNROLL(half, 2) store_quad(counts.words + 4 * (half * STREAM_THREADS + thread), {});
        if (thread == 0) counts.count = 0;
        barrier();
        CountTable table = {request};
        if (table.is_stale()) {
            TokenCounter{request.reopened(), counts, first, size}.recount();
        } else if (table.length() != 0) {
            note_table();
        }
        TokenCounter{request.reopened(), counts, first, size}.note_recent(may_have_rules);
    }
};
