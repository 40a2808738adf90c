// One workgroup a row writes its shard's record from the survey: its best k tokens, the winner of its
// race, or its front. That is each winner in turn, of the tokens that rank ahead of the last.
//
// A list is no longer than its room. The other bounds are those of `sample/draw` and `shard/print`.

#import sample/log_probs
#import sample/min_length
#import sample/partials
#import sample/routes
#import shard/parts
#import shard/print
#import shard/route

fn write_token(offset: u32, place: u32, key: u32, column: u32) {
    let at = record_start(opened.row.index) + offset + 2u * place;
    record[at] = key;
    record[at + 1u] = params.token_base + column;
}

fn write_offer(place: u32, key: u32, column: u32) {
    write_token(SENT_HEADER, place, key, column);
    if (HAS_RAWS) {
        record[record_start(opened.row.index) + RAWS_OFFSET + place] = load_plain_key(opened.row, column);
    }
}

// Returns how many it offers, or NONE for a front that is longer than its room.
fn offer_front(summary: Summary, first: u32) -> u32 {
    var cutoff = KEEP_ALL;
    var bar = ordered_float(summary.lead) - FIRST_LEEWAY;
    for (var count = 0u; count < min(MOST_OFFERS, LONGEST_FRONT); count++) {
        let found = race(opened, summary.top, cutoff, bar);
        let column = ~found.draw.y;
        cutoff = Cutoff(load_key(opened.row, column), column);
        if (thread == 0u) {
            write_offer(count, cutoff.key, column);
        }
        workgroupBarrier();
        if (as_uniform((first == NONE) | (column == first))) {
            return count + 1u;
        }
        bar = found.level - LATER_LEEWAY;
    }
    return NONE;
}

// For a row with a token above −inf.
fn offer(route: u32, summary: Summary, glimpse: Glimpse) -> u32 {
    var first = NONE;
    if (as_uniform((route == 1u) | (route > ROUTE_PLAIN))) {
        first = ~draw_greedily(opened.row, summary.top).draw.y;
    }
    if (as_uniform(route >= ROUTE_PLAIN)) {
        return offer_front(summary, first);
    }
    var count = 1u;
    var own = vec2(summary.top, first);
    if (as_uniform(route != 1u)) {
        count = rank_listed(find_best(opened.row, glimpse, route).count, route);
        own = by_rank[thread];
    }
    if (thread < count) {
        write_offer(thread, own.x, own.y);
    }
    workgroupBarrier();
    return count;
}

#if LOG_PROBS
// Its part of the distribution. `ranked` of the adjusted row's best tokens are in `by_rank`.
fn describe(ranked: u32) {
    let distribution = open_distribution(opened);
    let row = distribution.row;
    let tiles = divide_up(row.length, TILE_VALUES);
    let total = merge_exp_sums(distribution.scale, exp_sum_at(row, 0u), PARTIAL_WORDS, tiles);
    var count = select(0u, opened.slot.header.best_count, total.top > KEY_WORST_INFINITY);
    if (as_uniform(count > select(0u, ranked, row.adjustments.are_on))) {
        count = rank_listed(find_best(row, glimpse_of(row), count).count, count);
    }
    if (thread < count) {
        write_token(BEST_OFFSET, thread, by_rank[thread].x, by_rank[thread].y);
    }
    if (thread == 0u) {
        let at = record_start(row.index);
        record[at + SENT_BEST] = count;
        record[at + SENT_EXP_SUM] = total.top;
        record[at + SENT_EXP_SUM + 1u] = bitcast<u32>(total.sum);
    }
}
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    if (thread == 0u) {
        opened = open_request(row);
    }
    atomicStore(&bins[thread], 0u);
    atomicStore(&has_other_token, 0u);
    let glimpse = glimpse_of(row);
    let summary = workgroup_summary(own_tile_summaries(row));

    let route = select(NONE, route_of(opened.slot, params.vocabulary), opened.early_refusal == 0u);
    var count = 0u;
    if (as_uniform((route != NONE) & (summary.top > KEY_WORST_INFINITY))) {
        count = offer(route, summary, glimpse);
    }
    var flags = select(0u, SAYS_NAN, summary.count >= SAW_NAN) | select(0u, SAYS_PART, count == NONE);
#if ADJUSTED
    if (as_uniform((route != NONE) & (history_length(opened.slot) < opened.slot.header.min_length))) {
        seek_other_token(opened.row, opened.slot);
        workgroupBarrier();
        flags |= SAYS_OTHER * atomicLoad(&has_other_token);
    }
#endif
    write_header(opened.slot, row.index, opened.early_refusal, flags);
    if (thread == 0u) {
        let at = record_start(row.index);
        record[at + SENT_TOP] = summary.top;
        record[at + SENT_FINITE] = summary.count % SAW_NAN;
        record[at + SENT_OFFERS] = count;
    }
#if LOG_PROBS
    let is_cut = has_flag(opened.slot.header, FLAG_LOG_PROBS_FINAL) & (route != ROUTE_PLAIN);
    if (as_uniform((route != NONE) & wants_log_probs(opened) & !is_cut)) {
        describe(select(0u, count, route - 2u < SMALL_K - 1u));
    }
#endif
}
