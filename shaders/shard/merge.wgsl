// One workgroup a row draws its token from every shard's record, and writes its result as `sample/draw`
// does. It reads no logits. Listed tokens are merged and ranked, and then drawn from as ever. Of a front,
// the token is the last that the filters keep.
//
// A token outside the vocabulary is refused. The other bounds are those of the library's `shard/`.

#import softmax/wide_sums
#import sample/finalize
#import sample/log_probs
#import sample/routes
#import shard/front
#import shard/lists
#import shard/route
#if RANGED
#import samplers/chain
#endif

// The count, and then the mass, of the shards' tokens that are ahead of `thread % 64` of the front's.
fn own_sums(all: Gathered) -> vec4<u32> {
    var sums = vec4(0u);
    for (var shard = 4u * thread / SUM_WORDS; shard < params.shards; shard += 4u * THREADS / SUM_WORDS) {
        let at = sent_at(shard, opened.batch_row);
        let first = at + sums_offset() + 4u * thread % SUM_WORDS;
        let sent = vec4(gathered[first], gathered[first + 1u], gathered[first + 2u], gathered[first + 3u]);
        sums += select(vec4(0u), sent, is_counted(all, at));
    }
    return vec4(sums.x, join_pieces(sums.yzw), 0u);
}

// Whether top-k and top-p keep the token at this place of the front.
fn is_kept(sums: vec4<u32>, place: u32, top: u32, key: u32) -> bool {
    let filters = opened.filters;
    let own = select(vec4(0u), sums, thread % (SUM_WORDS / 4u) > place);
    let masses = workgroup_add_wides(own.yz, sums.yz);
    let count = workgroup_add(own.x);
    let drops = has_flag(filters.header, FLAG_DROPS_CROSSING);
    let mass = mass_at(filter_distance(filters, score_of(filters.scale, top), key));
    let reached = wide_add(masses[0], select(Wide(0u), mass, drops));
    let is_in_nucleus = wide_less(reached, top_p_goal(masses[1], filters.header.top_p, drops));
    let passes = is_in_nucleus | !has_flag(filters.header, FLAG_TOP_P);
    return (count == 0u) | (passes & (count < filters.top_k));
}

// NONE if the front is too long.
fn draw_from_front(all: Gathered, top: u32, weighs: bool) -> u32 {
    var sums = vec4(0u);
    if (weighs) {
        sums = own_sums(all);
    }
    var cutoff = KEEP_ALL;
    for (var place = 0u; place < LONGEST_FRONT; place++) {
        let winner = winning_offer(opened, all, top, cutoff);
        if (as_uniform(as_uniform(!weighs) || is_kept(sums, place, top, winner.x))) {
            return winner.y;
        }
        cutoff = Cutoff(winner.x, winner.y);
    }
    return NONE;
}

#if LOG_PROBS
fn merge_sent_sums(all: Gathered, scale: Scale) -> ExpSum {
    let at = sent_at(own_shard(), opened.batch_row);
    let counts = is_counted(all, at) & (thread < params.shards);
    let own = select(0u, gathered[at + SENT_EXP_SUM], counts);
    let sum = select(0.0, bitcast<f32>(gathered[at + SENT_EXP_SUM + 1u]), counts);
    let top = workgroup_max(own);
    return ExpSum(top, workgroup_add_exps(sum * relative_exp(scale, score_of(scale, top), own)));
}

// If the row was listed, `by_rank` has the `kept` tokens.
fn report(given: Gathered, token: u32, is_listed: bool, kept: u32) {
    let distribution = open_distribution(opened);
    let is_raw = has_flag(opened.slot.header, FLAG_LOG_PROBS_RAW);
    let keys = offered_keys(token, opened.batch_row);
    var count = opened.slot.header.best_count;
    var total: ExpSum;
    if (as_uniform(is_listed & has_flag(opened.slot.header, FLAG_LOG_PROBS_FINAL))) {
        let top = by_rank[0].x;
        let own = relative_exp(distribution.scale, score_of(distribution.scale, top), by_rank[thread].x);
        total = ExpSum(top, workgroup_add_exps(select(0.0, own, thread < kept)));
        count = min(count, kept);
    } else {
        // No ban reaches the raw logits.
        let all = Gathered(0u, select(given.flags, 0u, is_raw));
        total = merge_sent_sums(all, distribution.scale);
        if (as_uniform(count != 0u)) {
            count = merge_lists(all, SentList(BEST_OFFSET, SENT_BEST, count), opened.batch_row);
        }
    }
    let own = by_rank[thread];
    var own_best = vec3(NONE);
    if (thread < count) {
        own_best = vec3(own.y, key_float(own.x), log_prob(own.x, total, distribution.temperature));
    }
    let drawn = select(keys.x, keys.y, is_raw);
    write_log_probs(opened.batch_row, log_prob(drawn, total, distribution.temperature), own_best);
}
#endif

// Another row may be appending to the slot that padding or a bad map reads, so those come first.
fn merged_refusal(all: Gathered, route: u32) -> u32 {
    let own = refusal_of(opened);
    let lacks_sums = (WEIGHS == 1u) & ((all.flags & SAYS_SUMS) == 0u);
    let fault = select(all.fault, STATUS_BAD_SHARDS, lacks_sums);
    let needs_more = (route == NONE) | ((COUNTS_KEPT == 1u) & (route > ROUTE_PLAIN))
        | ((all.flags & SAYS_PART) != 0u);
    var refusal = select(fault, u32(needs_more) * STATUS_BROKEN_PROMISE, fault == 0u);
    refusal = select(refusal, own, (own != 0u) & ((fault & ~STATUS_HISTORY_FULL) == 0u));
    return select(refusal, own, (own == STATUS_SKIPPED) | (own == STATUS_BAD_MAP));
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    if (thread == 0u) {
        opened = open_request(open_row(invocation.group.y));
    }
    workgroupBarrier();
    let all = open_gathered(opened.slot, opened.batch_row);
    let route = route_of(opened.slot, params.columns);
    var refusal = merged_refusal(all, route);
    var token = NONE;
    var kept = 0u;
    var state = NONE;
    var reported = vec3(NONE);
    if (as_uniform((refusal == 0u) & (route <= SMALL_K))) {
        let count = merge_lists(all, SentList(SENT_HEADER, SENT_OFFERS, route), opened.batch_row);
        var outcome = Outcome();
#if RANGED
        if (as_uniform((count != 0u) & is_ranged(opened))) {
            let chain = draw_in_stages(Summary(by_rank[0].x, 0u, 0u), Glimpse(), count);
            if (as_uniform(reports_range(opened))) {
                reported = report_range(chain);
            }
            outcome = drawn.outcome;
            state = drawn.state;
        } else
#endif
        if (as_uniform(count != 0u)) {
            outcome = draw_from_ranked(opened, by_rank[0].x, count);
        }
        token = ~outcome.draw.y;
        kept = outcome.kept;
    } else if (as_uniform(refusal == 0u)) {
        let found = top_and_finite(all, opened.batch_row);
        if (as_uniform(found.x > KEY_WORST_INFINITY)) {
            token = draw_from_front(all, found.x, (WEIGHS == 1u) & (route == ROUTE_WEIGHED));
            refusal = select(0u, STATUS_BROKEN_PROMISE, token == NONE);
        }
        kept = found.y;
    }
    var request = opened;
    request.early_refusal = select(refusal, STATUS_BAD_SHARDS, token + 1u > params.columns);
    let is_drawn = finalize_row(request, token, kept, state, (all.flags & SAYS_NAN) != 0u);
#if LOG_PROBS
#if RANGED
    if (as_uniform(is_drawn & reports_range(opened))) {
        let key = offered_keys(token, opened.batch_row).x;
        write_log_probs(opened.batch_row, log_prob_in_range(key), reported);
        return;
    }
#endif
    if (as_uniform(is_drawn & wants_log_probs(opened))) {
        report(all, token, route <= SMALL_K, kept);
    } else {
        write_log_probs(opened.batch_row, NONE, vec3(NONE));
    }
#endif
}
