// One workgroup draws a surveyed row's token, by the cheapest way that its filters allow.
//
// The token is the kept one with the best noisy score. So top-p races first, and tests the winner:
// if it is dropped, the kept tokens are all ahead of it, and those race again. That takes
// 1 + ln(1 / p) rounds on average. What floats cannot prove goes to the exact cutoff.

#import sample/gumbel_max
#import sample/small_k
#import sample/survey
#if HAS_FILTERS
#import softmax/cutoff_search
#import softmax/nucleus
#endif

// A row of 2²⁰ tokens needs more with a chance under 1e-9, unless it was made to.
const MOST_ROUNDS = 48u;

// With the search, a report, or penalties under a map, each stage takes the request from here.
// Holding it through them all makes RADV spill.
const SHELVES_REQUEST =
    HAS_FILTERS * (1u + MAPPED * ADJUSTED) + LOG_PROBS + COUNTS_KEPT + RANGED > ONLY_SMALL_K;
// A plain row is small enough to hold.
const HOLDS_ROW = MASKED + ADJUSTED + RANGED == 0u;
var<workgroup> opened: Request;

// Where only the shelf is read, the request is opened in a branch, so that the compiler cannot keep
// what that loaded for later stages.
fn open_and_shelve(row: Row) -> Request {
    var request = Request();
    if (SHELVES_REQUEST & !HOLDS_ROW & (LONG_ROWS + TREES != 0u)) {
        if (thread == 0u) {
            opened = open_request(row);
        }
        // A short row's survey needs it at once.
        if (LONG_ROWS == 0u) {
            workgroupBarrier();
            request = opened;
        }
    } else {
        request = open_request(row);
        if (SHELVES_REQUEST & (thread == 0u)) {
            opened = request;
        }
    }
    return request;
}

fn reopened(held: Request) -> Request {
    var request = held;
    if (SHELVES_REQUEST) {
        request = opened;
        if (HOLDS_ROW) {
            request.row = held.row;
        }
    }
    return request;
}

// The first chunk with the best key holds the first token with it.
fn draw_greedily(row: Row, top: u32) -> Outcome {
    var inverted = 0u;
    for (var first = 0u; first < record_quads(row); first += ROUND_QUADS) {
        let maxima = load_record_round(row, MAXIMA, first);
#unroll step RECORD_SPAN
#unroll i 4
        let chunk = chunk_of(first, 4u * step + i);
        inverted = max(inverted, select(0u, ~chunk, maxima[step][i] == top));
#endunroll
#endunroll
    }
    let column = min(32u * ~workgroup_max(inverted) + thread % 32u, row.length - 1u);
    let token = ~workgroup_max(select(0u, ~column, load_key(row, column) == top));
    return Outcome(Draw(0u, ~token), Cutoff(top, token + 1u), 1u);
}

#if HAS_FILTERS
// With `tests`, it leaves top-p to those. After the first round, `kept` is within top-k.
fn search(
    request: Request, top: u32, kept: Cutoff, near: Cutoff, tests: bool, round: u32
) -> Cutoff {
    let filters = request.filters;
    var among = kept;
    if (has_flag(filters.header, FLAG_MIN_P_FIRST)) {
        among = stricter_cutoff(among, near);
    }
    if ((HAS_HISTOGRAM == 1u) | (weighs_whole_row(request) & !tests)) {
        among = KEEP_ALL;
    }
    let with_top_p = has_flag(filters.header, FLAG_TOP_P) & !tests;
    let found = search_cutoff(Search(request.row, filters, top, among), round == 1u, with_top_p);
    return stricter_cutoff(found, kept);
}

// `start` has what top-k keeps, or a little more. It may have a draw from those too.
fn race_and_test(held: Request, summary: Summary, start: Outcome) -> Outcome {
    let request = reopened(held);
    let filters = request.filters;
    let top = summary.top;
    var tests = may_test_top_p(request) & floats_serve(filters.scale, top);
    var searches = select(
        has_flag(filters.header, FLAG_TOP_P) | has_large_k(request), has_large_k(request), tests
    );
    var near = KEEP_ALL;
    if (as_uniform(kept_distance(filters) != NONE)) {
        near.key = lowest_keys_within(filters.scale, top, vec2(kept_distance(filters))).x;
    }
    var outcome = start;
    var bar = ordered_float(summary.lead) - FIRST_LEEWAY;
    for (var round = 1u;; round++) {
        if (as_uniform(searches)) {
            let cutoff = search(reopened(request), top, outcome.cutoff, near, tests, round);
            outcome = Outcome(Draw(0u), cutoff, NONE);
        }
        outcome.cutoff = stricter_cutoff(outcome.cutoff, near);
        if (as_uniform(outcome.draw.y == 0u)) {
            let found = race(reopened(request), top, outcome.cutoff, bar);
            outcome.draw = found.draw;
            bar = found.level;
        }
        if (as_uniform(!tests)) {
            break;
        }
        let token = ~outcome.draw.y;
        let tested = reopened(request);
        let key = load_key(tested.row, token);
        let verdict = test_top_p(tested.row, tested.filters, top, key, token);
        if (as_uniform(verdict == KEPT)) {
            break;
        }
        searches = (verdict == UNPROVED) | (round == MOST_ROUNDS);
        tests = !searches;
        // Whether or not it is kept, no token behind it can win.
        outcome = Outcome(Draw(0u), Cutoff(key, token + u32(verdict == UNPROVED)), NONE);
        bar -= LATER_LEEWAY;
    }
    return outcome;
}
#endif

// For a row with a token above −inf. `ranked` gets how many of
// the best tokens are left in `by_rank`.
fn draw_row(
    request: Request, summary: Summary, glimpse: Glimpse, ranked: ptr<function, u32>
) -> Outcome {
    let row = request.row;
    let filters = request.filters;
    if (as_uniform(request.greedy)) {
        return draw_greedily(row, summary.top);
    }
    let kept = select(summary.count % SAW_NAN, NONE, filters.are_on);
    var outcome = Outcome(Draw(0u), KEEP_ALL, kept);
#if HAS_FILTERS
    if (as_uniform(has_small_k(request) | (has_large_k(request) & (HAS_HISTOGRAM == 0u)))) {
        let best = find_best(row, glimpse, filters.top_k);
        outcome.cutoff = best.cutoff;
        if (as_uniform(has_small_k(request))) {
            *ranked = rank_listed(best.count, filters.top_k);
            outcome = draw_from_ranked(reopened(request), summary.top, *ranked);
        }
    }
#if !ONLY_SMALL_K
    if (as_uniform(may_race(reopened(request)))) {
        outcome = race_and_test(request, summary, outcome);
    }
#endif
#else
    let bar = ordered_float(summary.lead) - FIRST_LEEWAY;
    outcome.draw = race(request, summary.top, KEEP_ALL, bar).draw;
#endif
    return outcome;
}
