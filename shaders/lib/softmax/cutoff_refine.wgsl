// One pass of the search for a cutoff: spreads an interval of the ranking over the bins.
//
// A pass over the row also lists the interval's tokens, up to LISTED_TOKENS. If they all fit, later
// passes read only those.

#import select/best_tokens
#import softmax/mass_histogram

struct Search {
    row: Row,
    filters: Filters,
    top: u32,
    // It sees no other token.
    among: Cutoff,
}

// Each pass takes it from here. Holding it through them all makes RADV spill.
var<workgroup> searched: Search;

// Waits for the adds to this thread's bin, and leaves it clear.
fn take_own_bin() -> Totals {
    workgroupBarrier();
    let own = read_bin(thread);
    clear_bin(thread);
    return own;
}

// The token is (key, column).
fn bin_token(interval: Interval, token: vec2<u32>) {
    let filters = searched.filters;
    let distance = filter_distance(filters, score_of(filters.scale, searched.top), token.x);
    let bin = bin_of(interval, token.x, token.y);
    atomicAdd(&bins[bin], 1u);
    let weighs = distance <= weighed_distance(filters);
    add_mass_to_bin(bin, select(Wide(0u), mass_at(distance), weighs));
}

fn list_or_bin(interval: Interval, token: vec2<u32>) {
    let slot = claim(1u);
    if (slot < LISTED_TOKENS) {
        listed_tokens[slot] = token;
    } else {
        bin_token(interval, token);
    }
}

// Lists the interval's tokens, and bins those that there is no room for. Returns how many it met.
fn gather(interval: Interval) -> u32 {
    let cutoff = stricter_cutoff(searched.among, through_interval(interval));
    let chunks = chunks_within(searched.row, cutoff);
    let row = searched.row;
    for (var walk = start_walk(row, chunks); walk.place < chunks.octets;) {
        let octet = walk.octet;
        let keys = walk_on(row, chunks, &walk);
        let ahead = kept_bits(Cutoff(interval.high, interval.first), keys, octet);
        // Two at a time keep the longest tie within lavapipe's limit on loops.
        for (var bits = kept_bits(cutoff, keys, octet) & ~ahead; bits != 0u;) {
#unroll turn 2
            if (bits != 0u) {
                let bit = firstTrailingBit(bits);
                list_or_bin(interval, vec2(key_at(keys, bit), 8u * octet + bit));
                bits &= bits - 1u;
            }
#endunroll
        }
    }
    return finish_claims();
}

// `listed` counts the tokens that the last pass over the row met, or is NONE. Returns the same.
fn bin_interval(interval: Interval, listed: u32) -> u32 {
    var count = listed;
    if (as_uniform(listed > LISTED_TOKENS)) {
        count = gather(interval);
    }
    for (var entry = thread; entry < min(count, LISTED_TOKENS); entry += THREADS) {
        let token = listed_tokens[entry];
        if (holds(interval, token.x, token.y)) {
            bin_token(interval, token);
        }
    }
    return count;
}
