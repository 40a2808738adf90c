// The tokens that are still kept: a range of the ranking, which one workgroup measures.
//
// Up to SMALL_K of them are held, for `samplers/held`. More are read from the chunks
// that may have them. The bounds are those of `select/chunk_list`, and a list is written only as
// far as it has room.
#pragma once

#include "../softmax/cutoff_search.h"
#include "../softmax/real.h"
#include "../softmax/wide_sums.h"

// Added to a bar on the distance, so that a probability which equals its bar passes.
constexpr u32 SLACK = 64;
// Above every column.
constexpr u32 MIDDLE = 1 << 20;

// Scalar registers are too few for what follows, so all of it is worked out in vector ones.
DEVICE u64 parked(u64 wide) { return u64(parked(u32(wide >> 32))) << 32 | parked(u32(wide)); }
DEVICE Cutoff parked(Cutoff cutoff) { return {parked(cutoff.key), parked(cutoff.end_column)}; }

struct Range {
    // Its first token. The column may be lower, if no token lies between.
    u32 top, first_column = 0;
    Cutoff cutoff = Cutoff::keep_all();
    // NONE until it is measured.
    u32 count = NONE;
    // 0 until it is measured from this top and at this scale.
    u64 mass = 0;
    // The sum of the masses times the distances.
    u64 weighted = 0;

    DEVICE Cutoff ahead() const { return {top, first_column}; }

    DEVICE bool has(Token token) const {
        return cutoff.keeps(token.key, token.column()) & !ahead().keeps(token.key, token.column());
    }

    // The surprise of its best token. Any other's is that and its distance.
    DEVICE u32 least_surprise() const { return saturating_subtract(fixed_log2(mass), 40 * ONE); }

    // The distance of a token whose surprise is the entropy.
    DEVICE u32 mean_distance() const {
        return fixed(float_divide(scaled_float(weighted, 0), scaled_float(mass, 0)));
    }

    // One more than the furthest distance at which a token has no more surprise than this, or 0.
    DEVICE u32 past_reach(u32 surprise) const {
        return surprise == NONE ? NONE
                                : saturating_subtract(surprise + SLACK + 1, least_surprise());
    }
};

// The tokens up to a cutoff, by rank or by how near their distance is to a centre.
struct Test {
    // NONE for the ranking.
    u32 centre = NONE;
    Cutoff cutoff = every_place();

    static DEVICE Cutoff every_place() { return {1, NONE}; }
    static DEVICE Test within(u32 distance) { return {0, {~lesser(distance, NONE - 1), NONE}}; }

    // What stands for a token's key and column. Equal logits go outwards from the centre, so that
    // those which pass are neighbours in the ranking.
    DEVICE Token place(u32 distance, Token token) const {
        bool is_ahead = distance < centre;
        u32 gap = is_ahead ? centre - distance : distance - centre;
        u32 turn = is_ahead ? MIDDLE - 1 - token.column() : MIDDLE + token.column();
        return {centre == NONE ? token.inverted_column : ~turn,
            centre == NONE ? token.key : ~lesser(gap, NONE - 1)};
    }
};

struct Kept {
    Range range;
    Scale scale;
    // How many llama.cpp would have in its list, which holds banned tokens until a filter drops
    // them.
    u32 candidates;
    // How many tokens `by_rank` has, if the range is among them, or else 0.
    u32 held = 0;
    // Whether it starts at the row's best token.
    u32 is_prefix = true;

    DEVICE MaxScore max_score() const { return {scale, range.top}; }

    // Whether this thread's held token is in the range.
    DEVICE bool holds_own() const {
        return (thread_index() < held) & range.has(by_rank()[thread_index()]);
    }

    // Calls `visit(token)` for this thread's share of its tokens, as far as a cutoff.
    template <class Visit>
    DEVICE void tour(const SurveyedRow<true>& surveyed, Cutoff bound, Visit visit) const {
        Cutoff cutoff = range.cutoff.within(bound);
        u32 chunks = surveyed.chunks_within(cutoff);
        KEEP_ROLLED
        for (u32 place = thread_index(); place < surveyed.places(chunks);
            place += SAMPLER_THREADS) {
            u32 octet = surveyed.octet_at(chunks, place), first = 8 * octet;
            Keys<1> keys = surveyed.row.load_octet(octet);
            u32 bits = cutoff.kept_bits(keys, octet) & ~range.ahead().kept_bits(keys, octet);
            KEEP_ROLLED
            for (; bits != 0; bits &= bits - 1) {
                visit(Token{~(first + lowest_bit(bits)), keys.at(lowest_bit(bits))});
            }
        }
    }

    // The range from the first token that passes a test to the last, with the totals of those that
    // pass. One must. They are left in `listed_tokens`, if they fit.
    DEVICE Range measure(const SurveyedRow<true>& surveyed, Test test) const {
        Claimant& group = surveyed.group;
        MaxScore best = max_score();
        Cutoff bound = test.centre == NONE ? test.cutoff : Cutoff::keep_all();
        if (uniform(test.centre) == 0) {
            u32 limit = test.cutoff.key == Test::every_place().key ? NONE : ~test.cutoff.key;
            bound.key = parked(
                lowest_keys_within(group, {scale, uniform(range.top)}, {limit, limit}).first);
        }
        // The ends are both larger for a token that is nearer them.
        Wides sums = {}, ends = {};
        tour(surveyed, bound, [&](Token token) {
            u32 distance = best.distance(token.key);
            Token place = test.place(distance, token);
            if (!test.cutoff.keeps(place.key, place.column())) return;
            listed_tokens()[lesser(group.claim(1), LISTED_TOKENS)] = token;
            sums = {sums.first + mass_at(distance), sums.second + weighted_mass(distance)};
            ends = {greater(ends.first, token.order()), greater(ends.second, ~token.order())};
        });
        u32 count = parked(group.finish_claims());
        sums = group.sum(sums);
        ends = group.max(ends);
        u64 first = parked(ends.first), last = parked(~ends.second);
        return {u32(first >> 32), ~u32(first), {u32(last >> 32), ~u32(last) + 1}, count,
            parked(sums.first), parked(sums.second)};
    }
};
