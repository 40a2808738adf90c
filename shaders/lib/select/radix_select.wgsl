// Radix selection: a window of keys that holds the k-th best is spread over the bins, and
// narrowed to the bin that holds it. There is one bin for each thread.

#import load/row
#import workgroup/reduce_scan
#import select/bins

struct Window {
    low: u32,
    high: u32,
    // How many keys lie above the window, and how many in it.
    above: u32,
    inside: u32,
    // A key's distance below `high`, shifted by this, is its bin.
    shift: u32,
}

// Chooses every key above `key`, and the first `ties` that equal it.
struct Cut {
    key: u32,
    ties: u32,
}

var<workgroup> narrowed: Window;

fn window_of(low: u32, high: u32, above: u32, inside: u32) -> Window {
    return Window(low, high, above, inside, bin_shift(high - low));
}

fn tally(window: Window, key: u32, times: u32) {
    if (window.high - key <= window.high - window.low) {
        atomicAdd(&bins[(window.high - key) >> window.shift], times);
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
    let above = window.above + workgroup_scan(count).before;
    if ((above < k) & ((k <= above + count) | (thread == THREADS - 1u))) {
        var own = window_of(KEY_WORST_INFINITY, KEY_WORST_INFINITY, 0u, 0u);
        if (k <= above + count) {
            let high = window.high - (thread << window.shift);
            let low = high - min(high - window.low, (1u << window.shift) - 1u);
            own = window_of(low, high, above, count);
        }
        narrowed = own;
    }
    workgroupBarrier();
    return narrowed;
}

// Narrows by what has been tallied, and leaves the bins clear.
fn narrow_by_bins(window: Window, k: u32) -> Window {
    workgroupBarrier();
    return narrow(window, atomicExchange(&bins[thread], 0u), k);
}

fn is_narrow(window: Window, enough: u32) -> bool {
    return (window.low == window.high) | (window.above + window.inside <= enough);
}

// A narrow window is taken whole if that passes from k to `enough`, which leaves no ties to count.
fn cut_of(window: Window, k: u32, enough: u32) -> Cut {
    let whole = window.above + window.inside;
    if ((k <= whole) & (whole <= enough)) {
        return Cut(window.low - 1u, 0u);
    }
    return Cut(window.low, k - window.above);
}
