// One workgroup takes a row's range through its stages, and draws from what is left.
//
// Each stage makes a query of the range, and one loop answers them all, so that there is one copy
// of each pass to compile. A stage takes at most four turns: two to weigh the range, one for its
// query, and one to make up min-keep. Every query keeps a token. The bounds are those of
// `samplers/range`. Where shards are merged there is no row, and the tokens are held from the start.

#import softmax/log_sum_exp
#import sample/routes
#import samplers/dynamic_temperature
#import samplers/held
#import samplers/range_draw
#import samplers/stages
#import samplers/typical_p
#if REJECTS
#import sample/rejection
#endif

struct Chain {
    kept: Kept,
    // Those that are left, and the turn's own, which is 0 while the range is only weighed.
    stages: u32,
    stage: u32,
    turns: u32,
    query: Query,
    // How many tokens min-keep is to make up in this turn, or 0.
    least: u32,
    // How far mirostat 2 reaches.
    reach: u32,
    // 0 is greedy.
    temperature: u32,
}

struct Drawn {
    outcome: Outcome,
    state: u32,
    // What final log-probabilities are measured by.
    total: ExpSum,
    divisor: u32,
}

// Holding these through a pass over the row makes RADV spill.
var<workgroup> shelved_chain: Chain;
var<workgroup> surveyed: Summary;
var<workgroup> drawn: Drawn;

fn shelve(chain: Chain) {
    workgroupBarrier();
    if (thread == 0u) {
        shelved_chain = chain;
    }
    workgroupBarrier();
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
    switch (uniform_word(thread == 0u, stage)) {
        case STAGE_WHOLE_TOP_P, STAGE_TOP_P: { return top_p_query(kept.range, slot); }
        case STAGE_TOP_K: { return first_tokens(slot.header.top_k); }
        case STAGE_EARLY_MIN_P, STAGE_MIN_P: { return min_p_query(slot); }
        case STAGE_EARLY_TYPICAL, STAGE_TYPICAL: { return typical_query(kept.range, slot); }
        case STAGE_EPSILON, STAGE_ETA: { return epsilon_query(kept.range, slot, stage == STAGE_ETA); }
        case STAGE_XTC: { return xtc_query(kept.range, slot); }
        case STAGE_DYNATEMP, STAGE_TEMPERATURE: { return first_tokens(1u); }
#if !MERGES
        case STAGE_TOP_N_SIGMA: { return top_n_sigma_query(kept, slot); }
        case STAGE_FIT: { return first_tokens(FITTED); }
        case STAGE_ZIPF: { return first_tokens(zipf_top_k(kept, slot)); }
        case STAGE_GUESS, STAGE_MIROSTAT_2: { return mirostat_2_query(reach); }
#endif
        case STAGE_REPORT: { return first_tokens(min(slot.header.best_count, SMALL_K)); }
        default: { return all_of_it(); }
    }
}

// The row's records give its first tokens sooner than a search does. Up to SMALL_K are then held, and
// need none.
fn find_first(before: Chain, glimpse: Glimpse) -> Chain {
    let k = min(before.query.goal.count, opened.row.length);
    let is_by_count = (k != 0u) & all(before.query.goal.mass == Wide(0u));
    if (as_uniform(!(is_by_count & before.kept.is_prefix & (before.kept.held == 0u)))) {
        return before;
    }
    shelve(before);
    let best = find_best(opened.row, glimpse, k);
    var held = 0u;
    if (as_uniform(k <= SMALL_K)) {
        held = rank_listed(best.count, k);
    }
    var chain = shelved_chain;
    chain.kept.range.cutoff = stricter_cutoff(chain.kept.range.cutoff, best.cutoff);
    if (held != 0u) {
        chain.kept.held = held;
        chain.kept.range.mass = Wide(0u);
        chain.query = all_of_it();
    }
    return chain;
}

fn keep_measured(before: Kept, found: Range) -> Kept {
    var kept = before;
    kept.range = found;
    if (as_uniform((kept.held == 0u) & (found.count <= SMALL_K))) {
        kept.held = rank_listed(found.count, found.count);
        kept.range.mass = Wide(0u);
    }
    return kept;
}

fn weighs_draw() -> bool {
    return is_stateful(opened.slot) | reports_range(opened);
}

fn divisor_of(chain: Chain) -> u32 {
    return select(chain.temperature, FLOAT_ONE, is_zero(chain.temperature));
}

// Takes the next stage, unless the range must first be weighed for it.
fn next_turn(before: Chain) -> Chain {
    var chain = before;
    let range = chain.kept.range;
    let stage = chain.stages & (0u - chain.stages);
    var weighs_first = ((stage & WEIGHING) != 0u) & all(range.mass == Wide(0u));
    if (stage == STAGE_DRAW) {
        weighs_first = (weighs_draw() & all(range.mass == Wide(0u)))
            | ((COUNTS_KEPT == 1u) & (range.count == NONE));
    }
    chain.stage = select(stage, 0u, weighs_first);
    chain.stages -= chain.stage;
    chain.turns++;
    chain.query = all_of_it();
    chain.reach = 0u;
    return chain;
}

fn set_temperature(before: Chain) -> Chain {
    var chain = before;
    var scale = UNIT_SCALE;
    if (chain.stage == STAGE_DYNATEMP) {
        chain.temperature = dynamic_temperature(chain.kept, opened.slot, chain.temperature);
        scale = scale_of(divisor_of(chain));
    } else if (chain.stage == STAGE_TEMPERATURE) {
        scale = opened.scale;
    }
    chain.kept = at_scale(chain.kept, scale);
    return chain;
}

fn with_query(before: Chain) -> Chain {
    var chain = before;
    if (as_uniform(chain.least != 0u)) {
        chain.query = first_tokens(chain.least);
        return chain;
    }
#if !MERGES
    if (as_uniform(chain.stage == STAGE_GUESS)) {
        chain.reach = guess_mirostat_2_reach(chain.kept, opened.slot);
    } else if (chain.stage == STAGE_MIROSTAT_2) {
        chain.reach = mirostat_2_reach(chain.kept.range, opened.slot, 0u);
    }
#endif
    chain.query = query_of(chain.stage, chain.kept, opened.slot, chain.reach);
    let passes_the_fitted = (chain.query.goal.count > FITTED) & (chain.kept.held == FITTED);
    if ((chain.stage == STAGE_ZIPF) & passes_the_fitted) {
        chain.kept.range = whole_range(surveyed.top);
        chain.kept.held = 0u;
    }
    return chain;
}

fn with_answer(before: Chain, found: Range) -> Chain {
    var chain = before;
    let stage = chain.stage;
    if (as_uniform(stage == STAGE_GUESS)) {
        if (as_uniform(!is_proved(chain.kept, chain.reach, found))) {
            return chain;
        }
        chain.stages -= STAGE_MIROSTAT_2;
    }
    chain.least = select(0u, chain.query.least, found.count < chain.query.least);
    if (as_uniform(chain.least != 0u)) {
        chain.stages += stage;
    } else if (as_uniform((stage & TYPICAL_STAGES) != 0u)) {
        chain.kept.range = found;
        chain.kept.is_prefix = false;
    } else if (as_uniform(stage == STAGE_XTC)) {
        chain.kept = exclude_likely(chain.kept, opened.slot, found);
    } else {
        chain.kept = keep_measured(chain.kept, found);
        let candidates = chain.kept.candidates;
        if (stage == STAGE_TOP_K) {
            chain.kept.candidates = min(candidates, opened.slot.header.top_k);
        } else if ((stage & DROPPING_BANNED) != 0u) {
            chain.kept.candidates = max(min(candidates, min_keep(opened.slot)), found.count);
        }
    }
    return chain;
}

fn key_of_kept(kept: Kept, token: u32) -> u32 {
#if MERGES
    return workgroup_max(select(0u, by_rank[thread].x, holds_own(kept) & (by_rank[thread].y == token)));
#else
    return load_key(opened.row, token);
#endif
}

fn draw_kept(kept: Kept, divisor: u32) {
    let draw = draw_from_range(kept, opened.slot, opened.noise);
    var own = Drawn(Outcome(draw, KEEP_ALL, kept.range.count), NONE, ExpSum(), divisor);
    if (as_uniform(weighs_draw())) {
        own.total = ExpSum(kept.range.top, bitcast<f32>(scaled_float(kept.range.mass, -40)));
        if (as_uniform(is_stateful(opened.slot))) {
            own.state = next_state(kept, opened.slot, key_of_kept(kept, ~draw.y));
        }
    }
    if (thread == 0u) {
        drawn = own;
#if REJECTS
        let ahead = Cutoff(kept.range.top, kept.range.first_column);
        supported = Support(ahead, kept.range.cutoff, kept.scale);
#endif
    }
    workgroupBarrier();
}

// It leaves its result in `drawn`, and the summary in `surveyed`. `by_rank` has the `held` best tokens.
fn draw_in_stages(summary: Summary, glimpse: Glimpse, held: u32) -> Chain {
    let top = summary.top;
    if (thread == 0u) {
        surveyed = summary;
    }
    var chain = Chain();
    chain.kept = Kept(whole_range(top), opened.filters.scale, held, opened.row.length, true);
    chain.stages = stages_of(opened, top);
    chain.temperature = select(opened.slot.header.temperature, 0u, opened.greedy);
    var weighed = Weighed();
    clear_bin(thread);
    while (as_uniform(chain.stages != 0u && chain.turns < MOST_TURNS)) {
        workgroupBarrier();
        chain = next_turn(chain);
        if (as_uniform(chain.stage == STAGE_DRAW)) {
            draw_kept(chain.kept, divisor_of(chain));
            continue;
        }
        if (as_uniform((chain.stage & TEMPERATURE_STAGES) != 0u)) {
            chain = set_temperature(chain);
            if (as_uniform((chain.stage == STAGE_UNTEMPER) | !is_zero(chain.temperature))) {
                continue;
            }
        }
        chain = with_query(chain);
#if !MERGES
        chain = find_first(chain, glimpse);
#endif
        var found: Range;
        if (as_uniform(chain.kept.held != 0u)) {
            if (as_uniform(all(chain.kept.range.mass == Wide(0u)))) {
                let needs_entropy = ((chain.stages | chain.stage) & ENTROPY_STAGES) != 0u;
                weighed = weigh_held(chain.kept, needs_entropy);
            }
            found = answer_held(chain.kept, weighed, chain.query);
        } else {
#if !MERGES
            shelve(chain);
            var places = Interval();
            if (as_uniform(chain.query.goal.count != 0u)) {
                places = search_range(chain.kept, chain.query.test.centre, chain.query.goal);
            }
            found = measure(shelved_chain.kept, test_of(shelved_chain.query, places));
            chain = shelved_chain;
#endif
        }
        chain = with_answer(chain, found);
    }
    workgroupBarrier();
    return chain;
}

fn log_prob_in_range(key: u32) -> u32 {
    return log_prob(key, drawn.total, drawn.divisor);
}

// For final log-probabilities: this thread's best token, as `write_log_probs` takes it.
fn report_range(chain: Chain) -> vec3<u32> {
    let own = by_rank[(held_ahead(chain.kept) + thread) % SMALL_K];
    var best = vec3(NONE);
    if (thread < min(opened.slot.header.best_count, chain.kept.range.count)) {
        best = vec3(own.y, key_float(own.x), log_prob_in_range(own.x));
    }
    workgroupBarrier();
    return best;
}
