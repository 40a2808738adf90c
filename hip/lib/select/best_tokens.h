// One workgroup finds a row's best k tokens above −inf from its chunks' records, and ranks them.
//
// The k-th best of some strided maxima is a cutoff that keeps at least k tokens, or all of them. It
// lists the chunks within it, and then the tokens. While either are too many, radix selection on
// key and column moves the cutoff up. So ties need no order, and the lists cannot overflow.
#pragma once

#include "chunk_list.h"

// A token as an integer that is larger for one that ranks earlier.
struct alignas(8) Token {
    u32 inverted_column, key;

    DEVICE u32 column() const { return ~inverted_column; }
    DEVICE u64 order() const { return u64(key) << 32 | inverted_column; }
};

// Counting reads up to a quad's stride past the last token.
constexpr u32 COUNTING_STRIDE = 16;

DEVICE Token* listed_tokens() {
    alignas(16) static LDS Token tokens[LISTED_TOKENS + COUNTING_STRIDE];
    return tokens;
}

DEVICE Token* by_rank() {
    static LDS Token tokens[SMALL_K];
    return tokens;
}

// Keeps at least k tokens. With `count` of them listed, if they were asked for.
struct Best {
    Cutoff cutoff;
    u32 count;
};

// Four maxima a thread, each of other chunks. Strides keep winners apart when they crowd together,
// as they do at low token ids.
template <class Surveyed> DEVICE Quad strided_maxima(const Surveyed& surveyed) {
    Quad best = {};
    surveyed.records.for_rounds([&](u32 first) {
        auto maxima = surveyed.records.load_round(surveyed.maxima, first);
        UNROLL(i, Surveyed::ROUND_RECORDS) best.word[i % 4] = greater(best.word[i % 4], maxima[i]);
    });
    return best;
}

template <class Surveyed> struct BestTokens {
    const Surveyed& surveyed;
    u32 k;
    Claimant& group = surveyed.group;
    Histogram histogram{group};
    Cutoff cutoff;
    u32 top, chunks = 0;

    DEVICE u32 list_tokens() const {
        surveyed.walk(chunks, [&](u32 octet, const Keys<1>& keys) {
            u32 bits = cutoff.kept_bits(keys, octet);
            if (bits == 0) return;
            for (u32 slot = group.claim(count_ones(bits)); bits != 0 && slot < LISTED_TOKENS;
                bits &= bits - 1) {
                listed_tokens()[slot++] = {
                    ~(8 * octet + lowest_bit(bits)), keys.at(lowest_bit(bits))};
            }
        });
        return group.finish_claims();
    }

    // Counts the chunks' tokens, or all the maxima.
    DEVICE void count_crowd(bool of_maxima, Interval interval, u32* bins) const {
        u32 places = of_maxima ? divide_up(surveyed.records.quads, 2) : surveyed.places(chunks);
        KEEP_ROLLED
        for (u32 place = group.thread; place < places; place += SAMPLER_THREADS) {
            u32 octet = place;
            Keys<1> keys;
            if (of_maxima) {
                UNROLL(i, 2)
                    keys.set_four(0, 4 * i, surveyed.records.load(surveyed.maxima, 2 * place + i));
            } else {
                keys = surveyed.row.load_octet(octet = surveyed.octet_at(chunks, place));
            }
            UNROLL(i, 8) {
                u32 key = keys.octet[0][i],
                    column = of_maxima ? CHUNK * (8 * octet + (i & ~3)) : 8 * octet + i;
                if (interval.holds(key, column) & cutoff.keeps(key, column)) {
                    lds_add(&bins[interval.bin_of(key, column)], 1u);
                }
            }
        }
    }

    // Moves the cutoff to keep from k to `most` of more than that. A pass drops eight bits. Four
    // maxima can share a key and a column, so `most` is at least k + 3.
    DEVICE void thin_out(bool of_maxima, u32 most) {
        Interval interval = {cutoff.key, top, 0, surveyed.row.length - 1};
        // Its keys stand for the bins, from the last up.
        KeyRange found = {};
        do {
            u32* filled = histogram.bins();
            count_crowd(of_maxima, interval, filled);
            histogram.next_bins();
            histogram.clear(group);
            barrier();
            found = KeyRange{0, RADIX_BINS - 1, found.above}.narrowed(filled, k);
            interval = interval.part(RADIX_BINS - 1 - found.high);
        } while (found.above + found.inside > most);
        if (of_maxima) interval.last |= 4 * CHUNK - 1;
        cutoff = cutoff.within(interval.through());
    }

    // `maxima` are each of other tokens, and the row's best is among them. It lists the tokens for
    // a k of up to SMALL_K.
    DEVICE Best find(Quad maxima) {
        Threshold guess = histogram.select_among_maxima(group, maxima, k, k + k / 8 + 6, top);
        cutoff = Cutoff::keep_all().within({guess.key + (guess.ties == 0), NONE});
        KEEP_ROLLED
        for (u32 of_maxima = true;;) {
            u32 count = of_maxima ? chunks = surveyed.chunks_within(cutoff) : list_tokens();
            // Each spare chunk costs 32 values, and ranking is quadratic in the tokens.
            u32 most = of_maxima ? lesser(2 * k + 32, Surveyed::CAPACITY)
                                 : lesser(2 * k + 64, LISTED_TOKENS);
            if (count > most && k + 3 <= most) {
                thin_out(of_maxima, most);
            } else if (of_maxima && k <= SMALL_K) {
                of_maxima = false;
            } else {
                return {cutoff, count};
            }
        }
    }
};

template <class Surveyed> DEVICE Best find_best(const Surveyed& surveyed, Quad maxima, u32 k) {
    return BestTokens<Surveyed>{surveyed, k}.find(maxima);
}

// Puts the best k of the listed tokens in `by_rank`, and returns how many there are. Four threads
// count those that are ahead of a token, so each rank is given once.
DEVICE u32 rank_listed(u32 count, u32 k) {
    Token* tokens = listed_tokens();
    u32 thread = thread_index();
    if (opaque_vector(thread) < COUNTING_STRIDE) tokens[count + thread] = {};
    barrier();
    KEEP_ROLLED
    for (u32 first = 0; first < count; first += SAMPLER_THREADS / 4) {
        u32 entry = first + thread / 4, ahead = 0;
        Token own = tokens[lesser(entry, count)];
        if (entry < count) {
            KEEP_ROLLED
            for (u32 four = thread % 4 * 4; four < count; four += COUNTING_STRIDE) {
                UNROLL(i, 4) ahead += tokens[four + i].order() > own.order();
            }
        }
        u32 rank = quad_sum(ahead);
        if (entry < count && rank < k && thread % 4 == 0) by_rank()[rank] = own;
    }
    barrier();
    return lesser(count, k);
}
