// One workgroup finds a short list that holds a row's best k. It is in column order, unless what
// reads it declares ANY_ORDER.
//
// The best k values lie in the best k runs, with equal maxima going to the lower run. So the runs
// are listed first, then the values in them, both in the same way: compact what passes a cut, and
// count it. A cut that passes too few or more than CAPACITY is replaced, at last by an exact one.
// Nothing is written past CAPACITY, which is at least 2k or the row's length.

#import select/collect
#import select/direct
#import select/held

// Where a cut comes from.
const ATTEMPT_GIVEN = 0u;
const ATTEMPT_SAMPLED = 1u;
const ATTEMPT_GUESSED = 2u;
const ATTEMPT_EXACT = 3u;
// The exact cut of the values, once it has chosen their runs too.
const ATTEMPT_PROVEN = 4u;

// No key is above this.
var<private> top_key: u32;

fn maxima_by_octets(source: Source) -> Held {
    var held = Held();
    var first = 0u;
    loop {
        let keys = round_of(source, first);
#unroll step SPAN
#unroll i 8
        held[i % BUCKETS] = max(held[i % BUCKETS], keys[step][i / 4u][i % 4u]);
#endunroll
#endunroll
        continuing {
            first += round_octets(source);
            break if !has_round(source, first);
        }
    }
    return held;
}

// A row far shorter than the plan's has too few octets to give enough threads a maximum.
fn maxima_by_keys(source: Source) -> Held {
    var held = Held();
    for (var first = 0u; first < 8u * source.octets; first += BUCKETS * THREADS) {
#unroll i BUCKETS
        held[i] = max(held[i], load_source_key(source, first + i * THREADS + thread));
#endunroll
    }
    return held;
}

// Each thread keeps BUCKETS strided maxima, and the k-th best of all those is a little below the
// k-th best key. Strides keep winners apart when they crowd together, as they do at low token ids.
// A sample is asked for its share of k and three standard deviations or more.
fn guess_cut(whole: Source, k: u32, samples: bool) -> Cut {
    var source = whole;
    var wanted = k;
    if (samples) {
        source = sample_source();
        wanted = (k + k / 4u) / sample_gap() + 8u;
    }
    var held = Held();
    if (IS_TOP_K == 1u && BUCKETS < 8u && source.octets * BUCKETS < 2u * wanted) {
        held = maxima_by_keys(source);
    } else {
        held = maxima_by_octets(source);
    }
    let window = held_window(held, BUCKETS, KEY_WORST_INFINITY);
    top_key = window.high;
    let cut = cut_held(window, held, BUCKETS, wanted, wanted + wanted / 8u + 8u);
    return Cut(cut.key, select(cut.ties, k, samples & (cut.ties != 0u)));
}

// Replaces a cut that passed `count` keys. Its ties were at most k, so if too many passed, more
// than k lie above it, and radix selection finds the k-th. Too few leave only NaNs to choose from.
fn exact_cut(source: Source, k: u32, failed: Cut, count: u32) -> Cut {
    if (count < k) {
        return Cut(KEY_NAN, k);
    }
    var window = window_of(failed.key + 1u, top_key, 0u, 0u);
    loop {
        for (var octet = thread; octet < source.octets; octet += THREADS) {
            tally_octet(window, load_source_octet(source, octet));
        }
        window = narrow_by_bins(window, k);
        continuing {
            break if is_narrow(window, longest_list(source, k));
        }
    }
    return cut_of(window, k, longest_list(source, k));
}

// Each spare run costs 32 values.
fn longest_list(source: Source, k: u32) -> u32 {
    return select(CAPACITY, min(CAPACITY, 2u * k + 32u), reads_maxima(source));
}

// Fills `list_columns`, and returns its length. k is from 1 to the row's length. The bins must
// have been cleared.
fn shortlist(k: u32) -> u32 {
    var source = row_source();
#if ONE_ROUND
    only_round = load_round(source, 0u);
#endif
    if (CHUNKED == 1u && needs_maxima(k)) {
        source = maxima_source();
    }
    let needs_no_cut = row.length <= min(max(k + k / 8u, COUNTING_MAX), CAPACITY);
    var attempt = select(ATTEMPT_GUESSED, ATTEMPT_GIVEN, needs_no_cut);
    if (SAMPLES == 1u && row.length >= SHORTEST_SAMPLED_ROW) {
        attempt = ATTEMPT_SAMPLED;
    }
    var cut = Cut(KEY_NAN, k);
    var count = 0u;
    // One loop serves both sources, which halves the code that a driver has to compile.
    loop {
        let samples = SAMPLES == 1u && attempt == ATTEMPT_SAMPLED;
        if (samples || attempt == ATTEMPT_GUESSED) {
            cut = guess_cut(source, k, samples);
        } else if (attempt == ATTEMPT_EXACT) {
            cut = exact_cut(source, k, cut, count);
            // Ties need their runs in order. The first runs that tie hold the first ties.
            if (ANY_ORDER && CHUNKED == 1u && source.kind == SOURCE_LISTED && cut.ties != 0u) {
                source = maxima_source();
                attempt = ATTEMPT_PROVEN;
            }
        }
        let most = select(longest_list(source, k), NONE, attempt >= ATTEMPT_EXACT);
        count = compact(source, cut, most);
        let fits = attempt >= ATTEMPT_EXACT || (k <= count && count <= most);
        if (fits && !reads_maxima(source)) {
            break;
        }
        if (fits) {
            // At least k values reach the cut that k maxima reach.
            source = listed_source(min(count, CAPACITY));
            attempt = select(ATTEMPT_GIVEN, ATTEMPT_PROVEN, attempt == ATTEMPT_PROVEN);
        } else {
            attempt = select(ATTEMPT_EXACT, ATTEMPT_GUESSED, samples);
        }
    }
    return min(count, CAPACITY);
}
