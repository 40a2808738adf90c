// One workgroup finds where the kept prefix of a row's ranking ends, for any filter.
//
// Top-k and top-p are both radix selection, towards a count or a mass. The survey gives the bin of
// distances where the goal is reached. Distinct logits can share a distance, so that bin becomes a
// range of keys, which passes over the row narrow: by key, and within one key by column. A pass
// drops at least eight bits, so seven reach a single token.

#import survey
#import workgroup
#import source

const MAX_PASSES = 7u;

struct BinScan {
    before: Weight,
    own: Weight,
    total: Weight,
}

struct Goal {
    by_mass: bool,
    amount: Wide,
}

// The bin in which a goal is reached.
struct Reached {
    bin: u32,
    before: Weight,
    inside: Weight,
}

// Tokens with keys from `low` to `high`, in columns from `first` to `last`.
struct Stretch {
    low: u32,
    high: u32,
    first: u32,
    last: u32,
}

var<workgroup> reached: Reached;
var<workgroup> listed_runs: atomic<u32>;

fn add_weights(a: Weight, b: Weight) -> Weight {
    return Weight(a.count + b.count, wide_add(a.mass, b.mass));
}

fn scan_bins(own: Weight) -> BinScan {
    let pieces = mass_pieces(own.mass);
    let counts = workgroup_scan(own.count);
    let low = workgroup_scan(pieces.x);
    let middle = workgroup_scan(pieces.y);
    let high = workgroup_scan(pieces.z);
    let before = Weight(counts.before, join_pieces(vec3(low.before, middle.before, high.before)));
    let total = Weight(counts.total, join_pieces(vec3(low.total, middle.total, high.total)));
    return BinScan(before, own, total);
}

fn falls_short(weight: Weight, goal: Goal) -> bool {
    return wide_less(select(Wide(weight.count, 0u), weight.mass, goal.by_mass), goal.amount);
}

// `earlier` falls short of the goal and the bins reach it, so exactly one thread answers.
fn find_reached(scan: BinScan, earlier: Weight, goal: Goal) -> Reached {
    let before = add_weights(earlier, scan.before);
    workgroupBarrier();
    if (falls_short(before, goal) && !falls_short(add_weights(before, scan.own), goal)) {
        reached = Reached(thread, before, scan.own);
    }
    workgroupBarrier();
    return reached;
}

// The lowest finite keys within two distances of the top. Each thread probes one key a round.
fn lowest_keys_within(top: u32, limits: vec2<u32>) -> vec2<u32> {
    let top_score = score_of(request.filter_scale, top);
    var within = vec2(top);
    for (var doubt = top - WHOLE_ROW.key; doubt > 0u; doubt /= THREADS) {
        let step = doubt / THREADS + 1u;
        let probes = within - thread * step;
        let distances = vec2(
            distance_below(top_score, score_of(request.filter_scale, probes.x)),
            distance_below(top_score, score_of(request.filter_scale, probes.y)),
        );
        let finite = vec2(thread * step) <= within - WHOLE_ROW.key;
        let passed = vec2<u32>(finite & (distances <= limits));
        let counts = workgroup_add(passed.x | (passed.y << 16u));
        within -= (vec2(counts & 0xFFFFu, counts >> 16u) - 1u) * step;
    }
    return within;
}

fn stretch_of_bin(top: u32, bin: u32) -> Stretch {
    let nearer = (bin << SURVEY_SHIFT) - 1u;
    let furthest = select(((bin + 1u) << SURVEY_SHIFT) - 1u, 0xFFFFFFFFu, bin == BINS - 1u);
    let edges = lowest_keys_within(top, vec2(furthest, nearer));
    return Stretch(edges.x, select(edges.y - 1u, top, bin == 0u), 0u, row.length - 1u);
}

fn splits_by_key(stretch: Stretch) -> bool {
    return stretch.low < stretch.high;
}

fn stretch_shift(stretch: Stretch) -> u32 {
    let columns = stretch.last - stretch.first;
    return bin_shift(select(columns, stretch.high - stretch.low, splits_by_key(stretch)));
}

fn weigh_octet(octet: u32, stretch: Stretch, top_score: Wide) {
    let keys = load_octet(octet);
    var inside = 0u;
#unroll i 8
    inside |= u32(stretch.high - keys[i / 4u][i % 4u] <= stretch.high - stretch.low) << i;
#endunroll
    for (; inside != 0u; inside &= inside - 1u) {
        let column = 8u * octet + firstTrailingBit(inside);
        if (stretch.first <= column && column <= stretch.last) {
            let key = load_key(column);
            let offset = select(column - stretch.first, stretch.high - key, splits_by_key(stretch));
            let distance = distance_below(top_score, score_of(request.filter_scale, key));
            add_to_bin(offset >> stretch_shift(stretch), mass_at(distance));
        }
    }
}

// Spreads the stretch's tokens over the bins.
fn weigh_stretch(stretch: Stretch, top_score: Wide) {
#if RUNS
    // CAPACITY runs at a time, list those whose maximum reaches the stretch, and read only them.
    const QUAD_COLUMNS = 4u * 8u * RUN_OCTETS;
    let last_quad = stretch.last / QUAD_COLUMNS;
    for (var first = stretch.first / QUAD_COLUMNS; first <= last_quad; first += CAPACITY / 4u) {
        if (thread < CAPACITY / 4u && first + thread <= last_quad) {
            let maxima = scratch[(row.scratch + params.list_offset) / 4u + first + thread];
#unroll i 4
            if (maxima[i] >= stretch.low) {
                list_keys[atomicAdd(&listed_runs, 1u)] = 4u * (first + thread) + i;
            }
#endunroll
        }
        workgroupBarrier();
        let runs = Source(false, atomicLoad(&listed_runs) * RUN_OCTETS, 0u);
        for (var octet = thread; octet < runs.octets; octet += THREADS) {
            weigh_octet(source_place(runs, octet), stretch, top_score);
        }
        workgroupBarrier();
        if (thread == 0u) {
            atomicStore(&listed_runs, 0u);
        }
        workgroupBarrier();
    }
#else
    for (var octet = stretch.first / 8u + thread; octet <= stretch.last / 8u; octet += THREADS) {
        weigh_octet(octet, stretch, top_score);
    }
    workgroupBarrier();
#endif
}

fn part_of(stretch: Stretch, bin: u32) -> Stretch {
    let shift = stretch_shift(stretch);
    var part = stretch;
    if (splits_by_key(stretch)) {
        part.high -= bin << shift;
        part.low = part.high - min(part.high - stretch.low, (1u << shift) - 1u);
    } else {
        part.first += bin << shift;
        part.last = min(stretch.last, part.first + (1u << shift) - 1u);
    }
    return part;
}

// The survey of the row, as this thread's bin.
fn own_survey_bin(top_score: Wide) -> Weight {
#if RUNS
    var words: vec3<u32>;
#unroll part 3
    words[part] = scratch[survey_word(part, thread) / 4u][thread % 4u];
#endunroll
    return Weight(words.x, words.yz);
#else
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        survey_octet(load_octet(octet), top_score);
    }
    workgroupBarrier();
    return take_bin(thread);
#endif
}

fn shorter_prefix(a: Prefix, b: Prefix) -> Prefix {
    if (a.key > b.key || (a.key == b.key && a.end_column < b.end_column)) {
        return a;
    }
    return b;
}

// What top-k and then top-p keep.
fn surveyed_prefix(top: u32) -> Prefix {
    let top_score = score_of(request.filter_scale, top);
    let survey = scan_bins(own_survey_bin(top_score));
    var prefix = WHOLE_ROW;
    var total = survey.total.mass;
    let first_filter = u32(request.top_k >= survey.total.count);
    for (var which = first_filter; which <= u32(asks_for(FLAG_TOP_P)); which++) {
        let by_mass = which == 1u;
        let drops = by_mass && asks_for(FLAG_DROPS_CROSSING);
        let mass_goal = top_p_goal(total, request.top_p, drops);
        let amount = select(Wide(request.top_k, 0u), mass_goal, by_mass);
        let goal = Goal(by_mass, amount);
        var found = find_reached(survey, Weight(), goal);
        var stretch = stretch_of_bin(top, found.bin);
        for (var passes = 0u; passes < MAX_PASSES; passes++) {
            let through = found.before.count + found.inside.count;
            if (select(through == amount.x, found.inside.count == 1u, by_mass)) {
                break;
            }
            weigh_stretch(stretch, top_score);
            found = find_reached(scan_bins(take_bin(thread)), found.before, goal);
            stretch = part_of(stretch, found.bin);
        }
        var cut = Prefix(stretch.low, stretch.last + 1u);
        if (drops && found.before.count != 0u) {
            cut = Prefix(stretch.high, stretch.first);
        }
        prefix = shorter_prefix(prefix, cut);
        if (!asks_for(FLAG_WHOLE_ROW)) {
            total = wide_add(found.before.mass, found.inside.mass);
        }
    }
    return prefix;
}

// `own_top` is the best key that this thread has seen of the row.
fn find_prefix(own_top: u32) -> Prefix {
    take_bin(thread);
    if (thread == 0u) {
        atomicStore(&listed_runs, 0u);
    }
    let top = workgroup_max(own_top);
    var prefix = WHOLE_ROW;
    if (top <= KEY_WORST_INFINITY) {
        return prefix;
    }
    if (needs_survey()) {
        prefix = surveyed_prefix(top);
    }
    if (has_min_p()) {
        let lowest = lowest_keys_within(top, vec2(request.min_p_reach)).x;
        prefix = shorter_prefix(prefix, Prefix(lowest, NONE));
    }
    return prefix;
}
