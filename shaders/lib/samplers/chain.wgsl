// One workgroup takes a row's range through its stages, and draws from what is left.
//
// Each stage makes a query of the range, and one loop answers them all, so that there is one copy
// of each pass to compile. A stage takes at most four turns: two to weigh the range, one for its
// query, and one to make up min-keep. Every query keeps a token. The bounds are those of
// `samplers/range`.

#import softmax/log_sum_exp
#import sample/routes
#import samplers/dynamic_temperature
#import samplers/held
#import samplers/range_draw
#import samplers/stages
#import samplers/typical_p

struct Drawn {
    outcome: Outcome,
    state: u32,
    // For final log-probabilities: the token's, and this thread's best token as `write_log_probs`
    // takes it.
    log_prob: u32,
    own_best: vec3<u32>,
}

fn whole_range(top: u32) -> Range {
    return Range(top, 0u, KEEP_ALL, NONE, Wide(0u), Wide(0u));
}

fn at_scale(before: Kept, scale: Scale) -> Kept {
    var kept = before;
    let is_same = (scale.mantissa == kept.scale.mantissa) & (scale.shift == kept.scale.shift);
    kept.range.mass *= u32(is_same);
    kept.scale = scale;
    return kept;
}

fn query_of(stage: u32, kept: Kept, slot: Slot, reach: u32) -> Query {
    switch (stage) {
        case STAGE_WHOLE_TOP_P, STAGE_TOP_P: { return top_p_query(kept.range, slot); }
        case STAGE_TOP_K: { return first_tokens(slot.header.top_k); }
        case STAGE_TOP_N_SIGMA: { return top_n_sigma_query(kept, slot); }
        case STAGE_EARLY_MIN_P, STAGE_MIN_P: { return min_p_query(slot); }
        case STAGE_EARLY_TYPICAL, STAGE_TYPICAL: { return typical_query(kept.range, slot); }
        case STAGE_EPSILON, STAGE_ETA: { return epsilon_query(kept.range, slot, stage == STAGE_ETA); }
        case STAGE_XTC: { return xtc_query(kept.range, slot); }
        case STAGE_DYNATEMP, STAGE_TEMPERATURE: { return first_tokens(1u); }
        case STAGE_FIT: { return first_tokens(FITTED); }
        case STAGE_ZIPF: { return first_tokens(zipf_top_k(kept, slot)); }
        case STAGE_GUESS, STAGE_MIROSTAT_2: { return mirostat_2_query(reach); }
        case STAGE_REPORT: { return first_tokens(min(slot.header.best_count, SMALL_K)); }
        default: { return all_of_it(); }
    }
}

// The row's records give its first tokens sooner than a search does. Up to SMALL_K are then held, and
// need none.
fn find_first(kept: ptr<function, Kept>, glimpse: Glimpse, query: ptr<function, Query>) {
    let k = min((*query).goal.count, (*kept).row.length);
    let is_by_count = (k != 0u) & (((*query).goal.mass.x | (*query).goal.mass.y) == 0u);
    if (is_by_count & (*kept).is_prefix & ((*kept).held == 0u)) {
        let best = find_best((*kept).row, glimpse, k);
        (*kept).range.cutoff = stricter_cutoff((*kept).range.cutoff, best.cutoff);
        if (k <= SMALL_K) {
            (*kept).held = rank_listed(best.count, k);
            (*kept).range.mass = Wide(0u);
            *query = all_of_it();
        }
    }
}

fn keep_measured(before: Kept, found: Range) -> Kept {
    var kept = before;
    kept.range = found;
    if ((kept.held == 0u) & (found.count <= SMALL_K)) {
        kept.held = rank_listed(found.count, found.count);
        kept.range.mass = Wide(0u);
    }
    return kept;
}

fn draw_in_stages(held_request: Request, top: u32, glimpse: Glimpse) -> Drawn {
    let opening = reopened(held_request);
    var kept =
        Kept(opening.row, whole_range(top), opening.filters.scale, 0u, opening.row.length, true);
    var temperature = select(opening.slot.header.temperature, 0u, opening.greedy);
    let weighs_draw = is_stateful(opening.slot) | reports_range(opening);
    var drawn = Drawn(Outcome(), NONE, NONE, vec3(NONE));
    var total = ExpSum();
    var drawn_key = 0u;
    var least = 0u;
    var turns = 0u;
    var weighed = Weighed();
    clear_bin(thread);
    for (var stages = stages_of(opening, top); stages != 0u && turns < MOST_TURNS; turns++) {
        workgroupBarrier();
        let request = reopened(held_request);
        let slot = request.slot;
        let stage = stages & (0u - stages);
        let needs_mass = ((stage & WEIGHING) != 0u) | ((stage == STAGE_DRAW) & weighs_draw);
        let weighs_first = (needs_mass & ((kept.range.mass.x | kept.range.mass.y) == 0u))
            | ((stage == STAGE_DRAW) & (COUNTS_KEPT == 1u) & (kept.range.count == NONE));
        stages -= select(stage, 0u, weighs_first);

        var query = all_of_it();
        var reach = 0u;
        if (least != 0u) {
            query = first_tokens(least);
        } else if (!weighs_first) {
            if (stage == STAGE_DRAW) {
                drawn.outcome =
                    Outcome(draw_from_range(kept, slot, request.noise), KEEP_ALL, kept.range.count);
                if (weighs_draw) {
                    drawn_key = load_key(kept.row, ~drawn.outcome.draw.y);
                    total = ExpSum(kept.range.top, bitcast<f32>(scaled_float(kept.range.mass, -40)));
                    if (is_stateful(slot)) {
                        drawn.state = next_state(kept, slot, drawn_key);
                    }
                }
                continue;
            }
            if ((stage & TEMPERATURE_STAGES) != 0u) {
                var scale = UNIT_SCALE;
                if (stage == STAGE_DYNATEMP) {
                    temperature = dynamic_temperature(kept, slot, temperature);
                    scale = scale_of(select(temperature, FLOAT_ONE, is_zero(temperature)));
                } else if (stage == STAGE_TEMPERATURE) {
                    scale = request.scale;
                }
                kept = at_scale(kept, scale);
                if ((stage == STAGE_UNTEMPER) | !is_zero(temperature)) {
                    continue;
                }
            }
            if (stage == STAGE_GUESS) {
                reach = guess_mirostat_2_reach(kept, slot);
            } else if (stage == STAGE_MIROSTAT_2) {
                reach = mirostat_2_reach(kept.range, slot, 0u);
            }
            query = query_of(stage, kept, slot, reach);
            if ((stage == STAGE_ZIPF) & (query.goal.count > FITTED) & (kept.held == FITTED)) {
                kept.range = whole_range(top);
                kept.held = 0u;
            }
        }
        find_first(&kept, glimpse, &query);
        var found: Range;
        if (kept.held != 0u) {
            if ((kept.range.mass.x | kept.range.mass.y) == 0u) {
                weighed = weigh_held(kept, ((stages | stage) & ENTROPY_STAGES) != 0u);
            }
            found = answer_held(kept, weighed, query);
        } else {
            if (query.goal.count != 0u) {
                query.test.cutoff = search_range(kept, query);
            }
            found = measure(kept, query.test);
        }

        if (stage == STAGE_GUESS) {
            if (!is_proved(kept, reach, found)) {
                continue;
            }
            stages -= STAGE_MIROSTAT_2;
        }
        least = select(0u, query.least, found.count < query.least);
        if (least != 0u) {
            stages += stage;
        } else if (!weighs_first & ((stage & TYPICAL_STAGES) != 0u)) {
            kept.range = found;
            kept.is_prefix = false;
        } else if (!weighs_first & (stage == STAGE_XTC)) {
            kept = exclude_likely(kept, slot, found);
        } else {
            kept = keep_measured(kept, found);
            if (stage == STAGE_TOP_K) {
                kept.candidates = min(kept.candidates, slot.header.top_k);
            } else if (!weighs_first & ((stage & DROPPING_BANNED) != 0u)) {
                kept.candidates = max(min(kept.candidates, min_keep(slot)), found.count);
            }
        }
    }
#if LOG_PROBS
    if (reports_range(opened)) {
        let divisor = select(temperature, FLOAT_ONE, is_zero(temperature));
        drawn.log_prob = log_prob(drawn_key, total, divisor);
        let own = by_rank[(held_ahead(kept) + thread) % SMALL_K];
        if (thread < min(opened.slot.header.best_count, kept.range.count)) {
            drawn.own_best = vec3(own.y, key_float(own.x), log_prob(own.x, total, divisor));
        }
    }
#endif
    workgroupBarrier();
    return drawn;
}
