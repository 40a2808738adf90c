// How many tokens before each of the history's match its end: the Z-algorithm, backwards.
//
// A thread takes a run of places. The match that reaches furthest tells it how the places inside
// begin, so it compares each token about once, however repetitive the text. A length is at most
// LONGEST_MATCH, and no match passes the tokens that are held.
#pragma once

#include "history.h"

struct Repeats {
    const History& history;
    u32 most;
    // The match that reaches furthest back, by its first place and the one past it.
    u32 furthest_start = 0, furthest_end = 0;

    // The lengths at the places nearest the end.
    static DEVICE u16* near_lengths() {
        static LDS u16 lengths[LONGEST_MATCH];
        return lengths;
    }

    DEVICE u32 extend(u32 start, u32 length) const {
        u32 limit = lesser(most, history.held - start);
        KEEP_ROLLED
        while (length < limit && history[start + length] == history[length]) length++;
        return length;
    }

    // A barrier must come between this and `length_at`.
    DEVICE void note_near_lengths() const {
        KEEP_ROLLED
        for (u32 start = thread_index() + 1; start < lesser(most, history.held);
            start += STREAM_THREADS) {
            near_lengths()[start] = u16(extend(start, 0));
        }
    }

    // For this thread's places in turn, which run from 1 to `held`. It may leave any out.
    DEVICE u32 length_at(u32 start) {
        u32 known = 0;
        if (start < furthest_end) {
            known = lesser(u32(near_lengths()[start - furthest_start]), furthest_end - start);
        }
        u32 length = extend(start, known);
        if (start + length > furthest_end) {
            furthest_start = start;
            furthest_end = start + length;
        }
        return length;
    }
};
