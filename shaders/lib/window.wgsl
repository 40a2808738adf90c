// Radix selection: a window of keys that holds the k-th best is spread over the bins, and
// narrowed to the bin that holds it. There is one bin for each thread.

#import row
#import workgroup
#import bins

struct Window {
    low: u32,
    high: u32,
    // How many keys lie above the window, and how many in it.
    above: u32,
    inside: u32,
}

// Chooses every key above `key`, and the first `ties` that equal it.
struct Cut {
    key: u32,
    ties: u32,
}

var<workgroup> crossing: vec3<u32>;

fn tally(window: Window, key: u32, times: u32) {
    let width = window.high - window.low;
    if (window.high - key <= width) {
        atomicAdd(&bins[(window.high - key) >> bin_shift(width)], times);
    }
}

// Masked and constant rows would queue on one bin, so eight equal keys add once.
fn tally_octet(window: Window, keys: Octet) {
    if (all((keys[0] == keys[0].xxxx) & (keys[1] == keys[0].xxxx))) {
        tally(window, keys[0].x, 8u);
    } else {
#unroll i 8
        tally(window, keys[i / 4u][i % 4u], 1u);
#endunroll
    }
}

// `count` is the count of this thread's bin. If the keys run out before the k-th, the result is
// the worst infinity alone.
fn narrow(window: Window, count: u32, k: u32) -> Window {
    let scan = workgroup_scan(count);
    let above = window.above + scan.before;
    if (above < k && k <= above + count) {
        crossing = vec3(thread, above, count);
    }
    workgroupBarrier();
    if (window.above + scan.total < k) {
        return Window(KEY_WORST_INFINITY, KEY_WORST_INFINITY, 0u, 0u);
    }
    let found = crossing;
    let shift = bin_shift(window.high - window.low);
    let high = window.high - (found.x << shift);
    return Window(high - min(high - window.low, (1u << shift) - 1u), high, found.y, found.z);
}

// Narrows by what has been tallied, and leaves the bins clear.
fn narrow_by_bins(window: Window, k: u32) -> Window {
    workgroupBarrier();
    return narrow(window, atomicExchange(&bins[thread], 0u), k);
}

fn is_narrow(window: Window, enough: u32) -> bool {
    return window.low == window.high || window.above + window.inside <= enough;
}

// A window of several keys is taken whole, which leaves no ties to count.
fn cut_of(window: Window, k: u32) -> Cut {
    if (window.low == window.high) {
        return Cut(window.low, k - window.above);
    }
    return Cut(window.low - 1u, 0u);
}
