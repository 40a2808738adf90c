// One pass of the search for a prefix: spreads a stretch of the ranking over the bins, by key, or
// within one key by column. It has a thread for each bin.
//
// A pass over the row also lists the stretch's columns, up to CAPACITY. If they all fit, later
// passes read only those.

#import softmax/mass_histogram
#import select/source

// Tokens with keys from `low` to `high`, in columns from `first` to `last`.
struct Stretch {
    low: u32,
    high: u32,
    first: u32,
    last: u32,
}

var<workgroup> members_found: atomic<u32>;

fn clear_own_bin() {
    clear_bin(thread);
    if (thread == 0u) {
        atomicStore(&members_found, 0u);
    }
}

// Waits for the adds to this thread's bin, and leaves it clear.
fn take_own_bin() -> Weight {
    workgroupBarrier();
    let own = read_bin(thread);
    clear_own_bin();
    return own;
}

fn splits_by_key(stretch: Stretch) -> bool {
    return stretch.low < stretch.high;
}

fn stretch_shift(stretch: Stretch) -> u32 {
    let columns = stretch.last - stretch.first;
    return bin_shift(select(columns, stretch.high - stretch.low, splits_by_key(stretch)));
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

fn holds_key(stretch: Stretch, key: u32) -> bool {
    return stretch.high - key <= stretch.high - stretch.low;
}

fn holds_column(stretch: Stretch, column: u32) -> bool {
    return column - stretch.first <= stretch.last - stretch.first;
}

fn weigh_column(stretch: Stretch, top_score: Wide, column: u32) {
    let key = load_key(column);
    if (holds_key(stretch, key) & holds_column(stretch, column)) {
        let offset = select(column - stretch.first, stretch.high - key, splits_by_key(stretch));
        let bin = offset >> stretch_shift(stretch);
        let distance = distance_below(top_score, score_of(request.filter_scale, key));
        atomicAdd(&bins[bin], 1u);
        add_mass_to_bin(bin, select(Wide(0u), mass_at(distance), distance <= weighed_reach()));
    }
}

// Lists the source's members, and weighs those that the list has no room for.
fn gather_members(source: Source, stretch: Stretch, top_score: Wide) {
    for (var first = 0u; first < source.octets; first += round_octets(source)) {
        let keys = load_round(source, first);
        var inside = 0u;
#unroll step VALUE_SPAN
#unroll i 8
        inside |= u32(holds_key(stretch, keys[step][i / 4u][i % 4u])) << (8u * step + i);
#endunroll
#endunroll
        for (; inside != 0u; inside &= inside - 1u) {
            let bit = firstTrailingBit(inside);
            let column = 8u * source_place(source, first + bit / 8u * THREADS + thread) + bit % 8u;
            if (holds_column(stretch, column)) {
                let slot = atomicAdd(&members_found, 1u);
                if (slot < CAPACITY) {
                    list_columns[slot] = column;
                } else {
                    weigh_column(stretch, top_score, column);
                }
            }
        }
    }
    workgroupBarrier();
}

// Reads only the runs whose best key is in the stretch or whose second best reaches it, CAPACITY of
// them at a time.
fn gather_from_runs(stretch: Stretch, top_score: Wide) {
    const OCTET_COLUMNS = 64u * RUN_OCTETS;
    let maxima = Source(SOURCE_MAXIMA, stretch.last / OCTET_COLUMNS + 1u);
    let start = stretch.first / OCTET_COLUMNS;
    for (var first = start; first < maxima.octets; first += CHUNK_SPAN * THREADS) {
        let best = load_run_keys(maxima_at(), maxima, first);
        let second = load_run_keys(seconds_at(), maxima, first);
        var reaching = 0u;
#unroll step CHUNK_SPAN
#unroll i 8
        let reaches = holds_key(stretch, best[step][i / 4u][i % 4u])
            | (second[step][i / 4u][i % 4u] >= stretch.low);
        reaching |= u32(reaches) << (8u * step + i);
#endunroll
#endunroll
        let scan = workgroup_scan(countOneBits(reaching));
        var slot = scan.before;
        for (var done = 0u; done < scan.total; done += CAPACITY) {
            for (; (reaching != 0u) & (slot < done + CAPACITY); reaching &= reaching - 1u) {
                let bit = firstTrailingBit(reaching);
                list_keys[slot - done] = 8u * (first + bit / 8u * THREADS + thread) + bit % 8u;
                slot++;
            }
            workgroupBarrier();
            gather_members(listed_source(min(scan.total - done, CAPACITY)), stretch, top_score);
        }
    }
}

// `listed` counts the members that the last pass over the row found, or is NONE.
fn weigh_stretch(stretch: Stretch, top_score: Wide, listed: u32) {
    var count = listed;
    if (listed > CAPACITY) {
#if CHUNKED
        gather_from_runs(stretch, top_score);
#else
        gather_members(row_source(), stretch, top_score);
#endif
        count = min(atomicLoad(&members_found), CAPACITY);
    }
    for (var entry = thread; entry < count; entry += THREADS) {
        weigh_column(stretch, top_score, list_columns[entry]);
    }
}
