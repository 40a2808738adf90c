// One workgroup finds where the kept prefix of a row's ranking ends, for any filter.
//
// Top-k and top-p are both radix selection, towards a count or a mass. The survey gives the bin of
// distances where the goal is reached. Distinct logits can share a distance, so that bin becomes a
// range of keys, which passes over the row narrow: by key, and within one key by column. A pass
// drops at least eight bits, so seven reach a single token.

#import softmax/cutoff_refine
#import workgroup/reduce_scan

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

var<workgroup> reached: Reached;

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

// The survey of the row, as this thread's bin.
fn own_survey_bin(top: u32) -> Weight {
#if CHUNKED
    var words: vec3<u32>;
#unroll part 3
    words[part] = scratch[survey_word(part, thread) / 4u][thread % 4u];
#endunroll
    let own = Weight(words.x, join_pieces(vec3(words.yz, 0u)));
#else
    let ruler = open_ruler(request.filter_scale, top);
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        survey_octet(load_octet(octet), ruler);
    }
    let own = take_own_bin();
#endif
    return Weight(own.count, survey_mass(thread, own.mass));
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
    let survey = scan_bins(own_survey_bin(top));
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
        var listed = NONE;
        for (var passes = 0u; passes < MAX_PASSES; passes++) {
            let through = found.before.count + found.inside.count;
            if (select(through == amount.x, found.inside.count == 1u, by_mass)) {
                break;
            }
            weigh_stretch(stretch, top_score, listed);
            let scan = scan_bins(take_own_bin());
            listed = select(scan.total.count, listed, listed <= CAPACITY);
            found = find_reached(scan, found.before, goal);
            stretch = part_of(stretch, found.bin);
        }
        var cut = Prefix(stretch.low, stretch.last + 1u);
        if (drops && any(found.before.mass != Wide(0u))) {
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
    clear_own_bin();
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
