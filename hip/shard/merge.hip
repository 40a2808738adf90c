// One workgroup a row draws its token from every shard's record, and writes its result as
// `sample/draw` does. It reads no logits. Listed tokens are merged and ranked, and then drawn from
// as ever. Of a front, the token is the last that the filters keep.
//
// A token outside the vocabulary is refused. The other bounds are those of the library's `shard/`.

#include "../lib/sample/finalize.h"
#include "../lib/sample/log_probs.h"
#include "../lib/samplers/chain.h"
#include "../lib/shard/front.h"
#include "../lib/shard/lists.h"
#include "../lib/shard/route.h"

namespace merge {

constexpr u32 SUMS = SUM_WORDS / 4;

// Of the shards' tokens that are ahead of `thread % SUMS` of the front's.
DEVICE Totals own_sums(const Arguments& args, Gathered all) {
    Totals sums = {};
    KEEP_ROLLED
    for (u32 shard = thread_index() / SUMS; shard < args.params.shards;
        shard += SAMPLER_THREADS / SUMS) {
        const u32* sent = sent_by(args, shard);
        const u32* own = sent + (sums_offset(args) + thread_index() % SUMS * 4);
        Totals found = {own[0], own[1] + (u64(own[2]) << 21) + (u64(own[3]) << 42)};
        if (all.counts(sent)) sums = sums + found;
    }
    return sums;
}

// Whether top-k and top-p keep the token at this place of the front.
DEVICE bool is_kept(
    Workgroup& group, const Request& request, Totals sums, u64 total, u32 place, u64 mass) {
    Totals own = group.thread % SUMS > place ? sums : Totals{};
    u32 count = group.sum(own.count);
    bool drops = request.asks_for(FLAG_DROPS_CROSSING);
    u64 reached = group.sum(own.mass) + (drops ? mass : 0);
    bool passes = (reached < top_p_goal(total, request.header[SLOT_TOP_P], drops))
        | !request.asks_for(FLAG_TOP_P);
    return (count == 0) | (passes & (count < request.top_k()));
}

// NONE if the front is too long.
DEVICE u32 draw_from_front(
    Workgroup& group, const Arguments& args, Gathered all, u32 top, u32 weighs) {
    Totals sums = {};
    u64 total = 0;
    if (uniform(weighs)) total = group.sum((sums = own_sums(reload(args), all)).mass);
    total = parked(total);
    Cutoff cutoff = Cutoff::keep_all();
    KEEP_ROLLED
    for (u32 place = 0; place < LONGEST_FRONT; place++) {
        Token winner = winning_offer(group, Request(reload(args)), all, top, cutoff);
        if (!uniform(weighs)) return winner.column();
        Request request(reload(args));
        u64 mass = mass_at(MaxScore{request.filter_scale(), top}.distance(winner.key));
        if (uniform(is_kept(group, request, sums, total, place, mass))) return winner.column();
        cutoff = parked(Cutoff{winner.key, winner.column()});
    }
    return NONE;
}

// If the row was listed, `by_rank` has the `kept` tokens.
DEVICE void report(
    Workgroup& group, const Request& request, Gathered all, u32 token, bool is_listed, u32 kept) {
    const Arguments& args = request.args;
    Distribution distribution(request);
    bool is_raw = request.asks_for(FLAG_LOG_PROBS_RAW);
    Pair keys = offered_keys(group, args, token);
    u32 drawn = parked(is_raw ? keys.second : keys.first), count = request.header[SLOT_BEST_COUNT];
    // This thread's part of the sum.
    ExpSum own = {};
    if (is_listed && request.asks_for(FLAG_LOG_PROBS_FINAL)) {
        if (group.thread < kept) own = {by_rank()[group.thread].key, 1.0f};
        count = lesser(count, kept);
    } else {
        // No ban reaches the raw logits.
        if (is_raw) all.flags = 0;
        const u32* sent = sent_by(args, own_shard(args));
        ExpSum part = {sent[SENT_EXP_SUM], float_of(sent[SENT_EXP_SUM + 1])};
        if (all.counts(sent) & (group.thread < args.params.shards)) own = part;
        if (count != 0) count = SentList{best_offset(args), SENT_BEST, count}.merge(args, all);
    }
    MaxScore max_score = {distribution.scale, group.max(own.top)};
    ExpSum total = {max_score.top, sum_exps(group, own.sum * relative_exp(max_score, own.top))};
    Candidate candidate;
    if (Token best = by_rank()[group.thread]; group.thread < count)
        candidate = {best.column(), key_float(best.key),
            log_prob(best.key, total, distribution.temperature)};
    write_log_probs(
        reload(args), request.batch_row, log_prob(drawn, total, distribution.temperature),
        candidate);
}

// Another row may be appending to the slot that padding or a bad map reads, so those come first.
DEVICE u32 refusal_of(const Request& request, Gathered all, u32 route) {
    u32 own = request.refusal();
    if (own == STATUS_SKIPPED || own == STATUS_BAD_MAP) return own;
    if (request.args.constants.weighs && !(all.flags & SAYS_SUMS)) return STATUS_BAD_SHARDS;
    if (all.fault & ~STATUS_HISTORY_FULL) return all.fault;
    if (own | all.fault) return own != 0 ? own : all.fault;
    bool needs_more =
        (route == NONE) | ((request.args.constants.counts_kept != 0) & (route > ROUTE_PLAIN));
    return needs_more || (all.flags & SAYS_PART) ? STATUS_BROKEN_PROMISE : 0;
}

}  // namespace merge

template <bool RANGED> DEVICE void shard_merge(const Arguments& args) {
    Claimant group(SAMPLER_THREADS);
    auto open = [&] { return Request(reload(args)); };
    Gathered all = open_gathered(group, Request(args));
    u32 route = parked(route_of(open(), reload(args).params.columns)),
        refusal = parked(merge::refusal_of(open(), all, route));
    u32 token = NONE, kept = 0, state = NONE, log_prob = NONE;
    Candidate own_best;
    if (uniform(refusal == 0 && route <= SMALL_K)) {
        u32 count = SentList{SENT_HEADER, SENT_OFFERS, route}.merge(reload(args), all);
        Request request = open();
        Outcome outcome = {NONE, {}, 0};
        if (RANGED && count != 0 && request.asks_for(FLAG_RANGED)) {
            Routes<true> routes = {args, group, {by_rank()[0].key}};
            Chain<true> chain(routes, request, {});
            chain.kept.held = count;
            chain.run(request);
            outcome = chain.outcome, state = chain.state;
            log_prob = chain.report(own_best);
        } else if (count != 0) {
            outcome = draw_from_ranked(group, request, by_rank()[0].key, count);
        }
        token = outcome.token, kept = outcome.kept;
    } else if (uniform(refusal) == 0) {
        CountedPair found = top_and_finite(group, reload(args), all);
        u32 top = parked(found.pair.first);
        kept = parked(found.count);
        if (uniform(top) > KEY_WORST_INFINITY) {
            token = merge::draw_from_front(group, args, all, top, route == ROUTE_WEIGHED);
            if (token == NONE) refusal = STATUS_BROKEN_PROMISE;
        }
    }
    Request last = open();
    if (token + 1 > last.args.params.columns) refusal = STATUS_BAD_SHARDS;
    bool is_drawn =
        uniform(finalize_row(group, last, uniform(refusal), token, kept, all.flags & SAYS_NAN));
    if (RANGED) write_state(last, is_drawn ? state : NONE);
    if (!last.args.constants.log_probs) return;
    if (RANGED && is_drawn && reports_range(last))
        return write_log_probs(last.args, last.batch_row, log_prob, own_best);
    if (is_drawn && last.asks_for(FLAG_LOG_PROBS))
        return merge::report(group, open(), all, token, uniform(route) <= SMALL_K, uniform(kept));
    write_log_probs(last.args, last.batch_row, NONE, {});
}
