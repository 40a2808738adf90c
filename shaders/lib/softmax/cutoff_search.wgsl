// One workgroup finds the exact cutoff of top-k and top-p.
//
// Top-k and top-p are both radix selection, towards a count or a mass. The row's histogram gives
// the bin of distances where the goal is reached. Distinct logits can share a distance, so that bin
// becomes an interval of keys, which passes over the row narrow: by key, and within one key by
// column. A pass drops at least eight bits, so seven reach a single token.

#import softmax/cutoff_refine

const MAX_PASSES = 7u;

struct BinScan {
    before: Totals,
    own: Totals,
    total: Totals,
}

// The bin in which a goal is reached.
struct Reached {
    bin: u32,
    before: Totals,
    inside: Totals,
}

var<workgroup> reached: Reached;

fn add_totals(a: Totals, b: Totals) -> Totals {
    return Totals(a.count + b.count, wide_add(a.mass, b.mass));
}

fn scan_bins(own: Totals) -> BinScan {
    let pieces = mass_pieces(own.mass);
    let counts = workgroup_scan(own.count);
    let low = workgroup_scan(pieces.x);
    let middle = workgroup_scan(pieces.y);
    let high = workgroup_scan(pieces.z);
    let before = Totals(counts.before, join_pieces(vec3(low.before, middle.before, high.before)));
    let total = Totals(counts.total, join_pieces(vec3(low.total, middle.total, high.total)));
    return BinScan(before, own, total);
}

// A goal is a count and a mass, either of which may be 0.
fn falls_short(totals: Totals, goal: Totals) -> bool {
    return (totals.count < goal.count) | wide_less(totals.mass, goal.mass);
}

// `earlier` falls short of the goal and the bins reach it, so exactly one thread sets `reached`.
fn find_reached(scan: BinScan, earlier: Totals, goal: Totals) {
    let before = add_totals(earlier, scan.before);
    workgroupBarrier();
    if (falls_short(before, goal) & !falls_short(add_totals(before, scan.own), goal)) {
        reached = Reached(thread, before, scan.own);
    }
    workgroupBarrier();
}

// The lowest finite keys within two distances of the top. Each thread probes one key a round.
fn lowest_keys_within(scale: Scale, top: u32, limits: vec2<u32>) -> vec2<u32> {
    let top_score = score_of(scale, top);
    var within = vec2(top);
    for (var doubt = top - KEEP_ALL.key; as_uniform(doubt > 0u); doubt /= THREADS) {
        let step = doubt / THREADS + 1u;
        let probes = within - thread * step;
        let distances = vec2(
            distance_below(top_score, score_of(scale, probes.x)),
            distance_below(top_score, score_of(scale, probes.y)),
        );
        let finite = vec2(thread * step) <= within - KEEP_ALL.key;
        let passed = vec2<u32>(finite & (distances <= limits));
        let counts = workgroup_add(passed.x | (passed.y << 16u));
        within -= (vec2(counts & 0xFFFFu, counts >> 16u) - 1u) * step;
    }
    return within;
}

fn interval_of_bin(row: Row, filters: Filters, top: u32, bin: u32) -> Interval {
    let nearer = (bin << DISTANCE_SHIFT) - 1u;
    let furthest = select(((bin + 1u) << DISTANCE_SHIFT) - 1u, 0xFFFFFFFFu, bin == BINS - 1u);
    let edges = lowest_keys_within(filters.scale, top, vec2(furthest, nearer));
    return Interval(edges.x, select(edges.y - 1u, top, bin == 0u), 0u, row.length - 1u);
}

// This thread's bin of the row's histogram.
fn own_histogram_bin(search: Search) -> Totals {
    let row = search.row;
    clear_bin(thread);
#if HAS_HISTOGRAM
    var words: vec3<u32>;
#unroll part 3
    words[part] = scratch_word(histogram_at(row, part, thread));
#endunroll
    let own = Totals(words.x, join_pieces(vec3(words.yz, 0u)));
#else
    let best = max_score(search.filters.scale, search.top);
    let chunks = chunks_within(row, search.among);
    // A cutoff that passes few chunks usually keeps one token of each.
    let is_sparse = (search.among.key > KEEP_ALL.key) & (chunks.count <= LISTED_CHUNKS);
    for (var walk = start_walk(row, chunks); walk.place < chunks.octets;) {
        let octet = walk.octet;
        var keys = walk_on(row, chunks, &walk);
        var bits = kept_bits(search.among, keys, octet);
        if (is_sparse) {
            for (; bits != 0u; bits &= bits - 1u) {
                bin_key(search.filters, best, key_at(keys, firstTrailingBit(bits)));
            }
        } else {
#unroll i 8
            keys[i / 4u][i % 4u] = select(KEY_PADDING, keys[i / 4u][i % 4u],
                (bits & (1u << i)) != 0u);
#endunroll
            bin_octet(row, search.filters, best, keys);
        }
    }
    let own = take_own_bin();
#endif
    return Totals(own.count, unpack_bin_mass(thread, own.mass));
}

// The token at which a goal is reached, or for a count an interval that ends with it. `reached` has
// what lies before and inside that.
fn narrow_to_goal(histogram: BinScan, goal: Totals) -> Interval {
    find_reached(histogram, Totals(), goal);
    var interval = interval_of_bin(searched.row, searched.filters, searched.top, reached.bin);
    var listed = NONE;
    for (var passes = 0u; passes < MAX_PASSES; passes++) {
        let through = reached.before.count + reached.inside.count;
        if (as_uniform(select(through == goal.count, reached.inside.count == 1u, goal.count == 0u))) {
            break;
        }
        listed = bin_interval(interval, listed);
        let scan = scan_bins(take_own_bin());
        find_reached(scan, reached.before, goal);
        interval = part_of(interval, reached.bin);
    }
    return interval;
}

fn search_cutoff(search: Search, with_top_k: bool, with_top_p: bool) -> Cutoff {
    if (thread == 0u) {
        searched = search;
    }
    let histogram = scan_bins(own_histogram_bin(search));
    var cutoff = searched.among;
    var total = histogram.total.mass;
    let first_filter = u32(!with_top_k | (searched.filters.top_k >= histogram.total.count));
    for (var which = first_filter; as_uniform(which <= u32(with_top_p)); which++) {
        let filters = searched.filters;
        let drops = has_flag(filters.header, FLAG_DROPS_CROSSING);
        let mass_goal = top_p_goal(total, filters.header.top_p, drops);
        let goal = Totals(filters.top_k * (1u - which), mass_goal * which);
        let interval = narrow_to_goal(histogram, goal);

        let header = searched.filters.header;
        var own = through_interval(interval);
        if (has_flag(header, which * FLAG_DROPS_CROSSING) & any(reached.before.mass != Wide(0u))) {
            own = Cutoff(interval.high, interval.first);
        }
        cutoff = stricter_cutoff(cutoff, own);
        if (!has_flag(header, FLAG_WHOLE_ROW)) {
            total = wide_add(reached.before.mass, reached.inside.mass);
        }
    }
    return cutoff;
}
