// What a stage asks of the range, and the search for where its count and its mass reach a goal.
//
// That is radix selection on the tokens' places. A pass drops eight bits of a key and then of a
// column, so seven reach one token.
// The bins must be clear, and are left so.

#import samplers/range

struct Query {
    test: Test,
    // Unless its count is 0, the test's cutoff is the token at which this is reached.
    goal: Totals,
    // Whether that token is left out.
    drops: bool,
    // Whether those that share its key are kept.
    keeps_ties: bool,
    // If fewer pass the test, the range's first so many are kept instead.
    least: u32,
}

fn passing(test: Test, least: u32) -> Query {
    return Query(test, Totals(), false, false, least);
}

fn all_of_it() -> Query {
    return passing(Test(NONE, EVERY_PLACE), 0u);
}

fn reaching(centre: u32, goal: Totals, drops: bool) -> Query {
    return Query(Test(centre, EVERY_PLACE), goal, drops, false, 0u);
}

fn first_tokens(count: u32) -> Query {
    return reaching(NONE, Totals(count, Wide(0u)), false);
}

fn bin_toured(kept: Kept, centre: u32, interval: Interval) {
    var bound = KEEP_ALL;
    if (centre == NONE) {
        bound = through_interval(interval);
    }
    let top_score = score_of(kept.scale, kept.range.top);
    for (var tour = start_tour(kept, bound); goes_on(tour);) {
        let stop = next_stop(kept, &tour);
#unroll i 8
        let token = vec2(stop.keys[i / 4u][i % 4u], stop.first_column + i);
        if (((stop.bits & (1u << i)) != 0u)
            & ((centre != NONE) | holds(interval, token.x, token.y))) {
            let distance = distance_below(top_score, score_of(kept.scale, token.x));
            let place = place_of(centre, distance, token);
            if (holds(interval, place.x, place.y)) {
                let bin = bin_of(interval, place.x, place.y);
                atomicAdd(&bins[bin], 1u);
                add_mass_to_bin(bin, mass_at(distance));
            }
        }
#endunroll
    }
}

// The places that end with the token at which a goal is reached. If the range falls short, they start
// from the key 0.
fn search_range(kept: Kept, centre: u32, goal: Totals) -> Interval {
    var interval = Interval(EVERY_PLACE.key, NONE, 0u, 2u * MIDDLE - 1u);
    if (centre == NONE) {
        interval = Interval(kept.range.cutoff.key, kept.range.top, 0u, opened.row.length - 1u);
    }
    for (var passes = 0u; passes < MAX_PASSES; passes++) {
        bin_toured(kept, centre, interval);
        let scan = scan_bins(take_own_bin());
        var before = Totals();
        if (passes != 0u) {
            before = reached.before;
        }
        if (as_uniform(falls_short(add_totals(before, scan.total), goal))) {
            return Interval();
        }
        find_reached(scan, before, goal);
        interval = part_of(interval, reached.bin);
        if (as_uniform(reached.inside.count == 1u)) {
            break;
        }
    }
    return interval;
}

// The query's test, given what its search found.
fn test_of(query: Query, found: Interval) -> Test {
    let end = select(found.last + 1u, found.first, query.drops);
    let key = select(found.low, found.high, query.drops);
    if (found.low == 0u) {
        return query.test;
    }
    return Test(query.test.centre, Cutoff(key, select(end, NONE, query.keeps_ties)));
}
