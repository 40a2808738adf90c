// One pass of the search for a cutoff: spreads an interval of the ranking over the bins, by key, or
// within one key by column.
//
// A pass over the row also lists the interval's columns as candidates, up to CAPACITY. If they all
// fit, later passes read only those.

#import select/source
#import softmax/mass_histogram

// Tokens with keys from `low` to `high`, in columns from `first` to `last`.
struct Interval {
    low: u32,
    high: u32,
    first: u32,
    last: u32,
}

// What a pass reads.
struct Pass {
    row: Row,
    filters: Filters,
    top_score: Wide,
    interval: Interval,
}

var<workgroup> candidates_found: atomic<u32>;

fn clear_own_bin() {
    clear_bin(thread);
    if (thread == 0u) {
        atomicStore(&candidates_found, 0u);
    }
}

// Waits for the adds to this thread's bin, and leaves it clear.
fn take_own_bin() -> Totals {
    workgroupBarrier();
    let own = read_bin(thread);
    clear_own_bin();
    return own;
}

fn splits_by_key(interval: Interval) -> bool {
    return interval.low < interval.high;
}

fn interval_shift(interval: Interval) -> u32 {
    let columns = interval.last - interval.first;
    return bin_shift(select(columns, interval.high - interval.low, splits_by_key(interval)));
}

fn part_of(interval: Interval, bin: u32) -> Interval {
    let shift = interval_shift(interval);
    var part = interval;
    if (splits_by_key(interval)) {
        part.high -= bin << shift;
        part.low = part.high - min(part.high - interval.low, (1u << shift) - 1u);
    } else {
        part.first += bin << shift;
        part.last = min(interval.last, part.first + (1u << shift) - 1u);
    }
    return part;
}

fn holds_key(interval: Interval, key: u32) -> bool {
    return interval.high - key <= interval.high - interval.low;
}

fn holds_column(interval: Interval, column: u32) -> bool {
    return column - interval.first <= interval.last - interval.first;
}

fn bin_column(own: Pass, column: u32) {
    let interval = own.interval;
    let key = load_key(own.row, column);
    if (holds_key(interval, key) & holds_column(interval, column)) {
        let offset = select(column - interval.first, interval.high - key, splits_by_key(interval));
        let bin = offset >> interval_shift(interval);
        let distance = filter_distance(own.filters, own.top_score, key);
        atomicAdd(&bins[bin], 1u);
        let weighs = distance <= weighed_distance(own.filters);
        add_mass_to_bin(bin, select(Wide(0u), mass_at(distance), weighs));
    }
}

// Lists the source's tokens that are in the interval, and bins those that there is no room for.
fn gather(own: Pass, source: Source) {
    for (var first = 0u; first < source.octets; first += round_octets(source)) {
        let keys = load_round(own.row, source, first);
        var inside = 0u;
#unroll step VALUE_SPAN
#unroll i 8
        inside |= u32(holds_key(own.interval, keys[step][i / 4u][i % 4u])) << (8u * step + i);
#endunroll
#endunroll
        for (; inside != 0u; inside &= inside - 1u) {
            let bit = firstTrailingBit(inside);
            let column = 8u * source_place(source, first + bit / 8u * THREADS + thread) + bit % 8u;
            if (holds_column(own.interval, column)) {
                let slot = atomicAdd(&candidates_found, 1u);
                if (slot < CAPACITY) {
                    candidate_columns[slot] = column;
                } else {
                    bin_column(own, column);
                }
            }
        }
    }
    workgroupBarrier();
}

// Reads only the chunks whose best key is in the interval or whose second best reaches it, CAPACITY
// of them at a time.
fn gather_from_chunks(own: Pass) {
    const OCTET_COLUMNS = 64u * CHUNK_OCTETS;
    let maxima = Source(SOURCE_MAXIMA, own.interval.last / OCTET_COLUMNS + 1u);
    let start = own.interval.first / OCTET_COLUMNS;
    for (var first = start; first < maxima.octets; first += CHUNK_SPAN * THREADS) {
        let best = load_scratch_round(maxima_at(own.row), maxima, first);
        let second = load_scratch_round(seconds_at(own.row), maxima, first);
        var reaching = 0u;
#unroll step CHUNK_SPAN
#unroll i 8
        let reaches = holds_key(own.interval, best[step][i / 4u][i % 4u])
            | (second[step][i / 4u][i % 4u] >= own.interval.low);
        reaching |= u32(reaches) << (8u * step + i);
#endunroll
#endunroll
        let scan = workgroup_scan(countOneBits(reaching));
        var slot = scan.before;
        for (var done = 0u; done < scan.total; done += CAPACITY) {
            for (; (reaching != 0u) & (slot < done + CAPACITY); reaching &= reaching - 1u) {
                let bit = firstTrailingBit(reaching);
                candidate_keys[slot - done] = 8u * (first + bit / 8u * THREADS + thread) + bit % 8u;
                slot++;
            }
            workgroupBarrier();
            gather(own, listed_source(min(scan.total - done, CAPACITY)));
        }
    }
}

// `listed` counts the tokens that the last pass over the row found, or is NONE.
fn bin_interval(own: Pass, listed: u32) {
    var count = listed;
    if (listed > CAPACITY) {
#if CHUNKED
        gather_from_chunks(own);
#else
        gather(own, row_source(own.row));
#endif
        count = min(atomicLoad(&candidates_found), CAPACITY);
    }
    for (var entry = thread; entry < count; entry += THREADS) {
        bin_column(own, candidate_columns[entry]);
    }
}
