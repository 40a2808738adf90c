// Radix selection: a range of keys that holds the k-th best is spread over a histogram in workgroup
// memory, and narrowed to the bin that holds it.

#import workgroup/compact

const BINS = THREADS;

struct KeyRange {
    low: u32,
    high: u32,
    // How many keys lie above the range, and how many in it.
    above: u32,
    inside: u32,
    // How far a key is below `high`, shifted by this, is its bin.
    shift: u32,
}

struct Guess {
    threshold: Threshold,
    // No key that it read is above this.
    top: u32,
}

// A thread's items, in registers. Only the first few may be in use.
alias Items = array<u32, 8>;

var<workgroup> bins: array<atomic<u32>, BINS>;
var<workgroup> narrowed: KeyRange;

// The shift that spreads the offsets 0 to `width` over the bins.
fn bin_shift(width: u32) -> u32 {
    return max(32u - countLeadingZeros(width), firstTrailingBit(BINS)) - firstTrailingBit(BINS);
}

fn key_range(low: u32, high: u32, above: u32, inside: u32) -> KeyRange {
    return KeyRange(low, high, above, inside, bin_shift(high - low));
}

fn count_key(range: KeyRange, key: u32, times: u32) {
    if (range.high - key <= range.high - range.low) {
        atomicAdd(&bins[(range.high - key) >> range.shift], times);
    }
}

// Masked and constant rows would queue on one bin, so eight equal keys add once.
fn count_octet(range: KeyRange, keys: Octet) {
    if (all((keys[0] == keys[0].xxxx) & (keys[1] == keys[0].xxxx))) {
        count_key(range, keys[0].x, 8u);
    } else {
#unroll i 8
        count_key(range, keys[i / 4u][i % 4u], 1u);
#endunroll
    }
}

// `count` is the count of this thread's bin. If the keys run out before the k-th, the result is
// the worst infinity alone.
fn narrow(range: KeyRange, count: u32, k: u32) -> KeyRange {
    let above = range.above + workgroup_scan(count).before;
    if ((above < k) & ((k <= above + count) | (thread == THREADS - 1u))) {
        var own = key_range(KEY_WORST_INFINITY, KEY_WORST_INFINITY, 0u, 0u);
        if (k <= above + count) {
            let high = range.high - (thread << range.shift);
            let low = high - min(high - range.low, (1u << range.shift) - 1u);
            own = key_range(low, high, above, count);
        }
        narrowed = own;
    }
    workgroupBarrier();
    return narrowed;
}

// Narrows by what has been counted, and leaves the bins clear.
fn narrow_by_bins(range: KeyRange, k: u32) -> KeyRange {
    workgroupBarrier();
    return narrow(range, atomicExchange(&bins[thread], 0u), k);
}

fn is_narrow(range: KeyRange, enough: u32) -> bool {
    return (range.low == range.high) | (range.above + range.inside <= enough);
}

// A narrow range is taken whole if that passes from k to `enough`, which leaves no ties to count.
fn threshold_of(range: KeyRange, k: u32, enough: u32) -> Threshold {
    let whole = range.above + range.inside;
    if ((k <= whole) & (whole <= enough)) {
        return Threshold(range.low - 1u, 0u);
    }
    return Threshold(range.low, k - range.above);
}

// The range of all the threads' keys above `lowest`.
fn range_of_items(keys: Items, used: u32, lowest: u32) -> KeyRange {
    var ends = vec2(lowest + 1u, 0u);
#unroll i 8
    if (i < used) {
        ends = max(ends, vec2(keys[i], select(0u, ~keys[i], keys[i] > lowest)));
    }
#endunroll
    ends = workgroup_max_pair(ends);
    return key_range(min(~ends.y, ends.x), ends.x, 0u, 0u);
}

// A threshold that passes from k to about `enough` of the threads' keys in a range.
fn radix_select(whole: KeyRange, keys: Items, used: u32, k: u32, enough: u32) -> Threshold {
    var range = whole;
    loop {
#unroll i 8
        if (i < used) {
            count_key(range, keys[i], 1u);
        }
#endunroll
        range = narrow_by_bins(range, k);
        continuing {
            break if as_uniform(is_narrow(range, enough));
        }
    }
    return threshold_of(range, k, enough);
}

// The same for four maxima a thread, above −inf. If k threads have one, the k-th best is no worse
// than every thread's best. The rest would stretch the range, often across zero, where keys are
// densest.
fn select_among_maxima(maxima: vec4<u32>, k: u32, enough: u32) -> Guess {
    const LOWEST = KEY_WORST_INFINITY + 1u;
    let own = max(max(maxima.x, maxima.y), max(maxima.z, maxima.w));
    let has_one = own >= LOWEST;
    let all = workgroup_max_pair_and_add(vec2(own, select(0u, ~own, has_one)), u32(has_one));
    let range = key_range(select(LOWEST, ~all.y, all.z >= k), max(all.x, LOWEST), 0u, 0u);
    let items = Items(maxima.x, maxima.y, maxima.z, maxima.w, 0u, 0u, 0u, 0u);
    return Guess(radix_select(range, items, 4u, k, enough), range.high);
}
