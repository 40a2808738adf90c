// One workgroup finds a few candidates among which are a row's best k.
//
// The best chunks are collected first, then the values in them, both in the same way: compact what
// passes a threshold, and count it. A threshold that passes too few or more than CAPACITY is
// replaced, at last by an exact one. Nothing is written past CAPACITY, which is at least 2k or the
// row's length.

// Workgroup memory is laid out in this order, in which RADV can join the candidates' loads.
#import select/source
#import select/radix_select
#import select/collect

// Where a threshold comes from.
const ATTEMPT_GIVEN = 0u;
const ATTEMPT_SAMPLED = 1u;
const ATTEMPT_GUESSED = 2u;
const ATTEMPT_EXACT = 3u;
// The exact threshold of the values, once it has selected their chunks too.
const ATTEMPT_PROVEN = 4u;

// A thread's candidates, in registers. Past their count they are padding.
struct OwnCandidates {
    keys: Items,
    columns: Items,
}

fn maxima_by_octets(input: Input, source: Source) -> Items {
    var maxima = Items();
    var first = 0u;
    loop {
        let keys = round_of(input, source, first);
#unroll step SPAN
#unroll i 8
        maxima[i % BUCKETS] = max(maxima[i % BUCKETS], keys[step][i / 4u][i % 4u]);
#endunroll
#endunroll
        continuing {
            first += round_octets(source);
            break if !has_round(source, first);
        }
    }
    return maxima;
}

// A row far shorter than the plan's has too few octets to give enough threads a maximum.
fn maxima_by_keys(row: Row, source: Source) -> Items {
    var maxima = Items();
    for (var first = 0u; first < 8u * source.octets; first += BUCKETS * THREADS) {
#unroll i BUCKETS
        maxima[i] = max(maxima[i], load_source_key(row, source, first + i * THREADS + thread));
#endunroll
    }
    return maxima;
}

// Each thread keeps BUCKETS strided maxima, and the k-th best of all those is a little below the
// k-th best key. Strides keep winners apart when they crowd together, as they do at low token ids.
// A sample is asked for its share of k and three standard deviations or more.
fn guess_threshold(input: Input, whole: Source, k: u32, samples: bool) -> Guess {
    var source = whole;
    var wanted = k;
    if (samples) {
        source = sample_source(input.row);
        wanted = (k + k / 4u) / sample_gap() + 8u;
    }
    var maxima = Items();
    if (BUCKETS < 8u && source.octets * BUCKETS < 2u * wanted) {
        maxima = maxima_by_keys(input.row, source);
    } else {
        maxima = maxima_by_octets(input, source);
    }
    let range = range_of_items(maxima, BUCKETS, KEY_WORST_INFINITY);
    let found = radix_select(range, maxima, BUCKETS, wanted, wanted + wanted / 8u + 8u);
    let ties = select(found.ties, k, samples & (found.ties != 0u));
    return Guess(Threshold(found.key, ties), range.high);
}

// Replaces a guess that passed `count` keys. Its ties were at most k, so if too many passed, more
// than k lie above it, and radix selection finds the k-th. Too few leave only NaNs to choose from.
fn exact_threshold(row: Row, source: Source, k: u32, failed: Guess, count: u32) -> Threshold {
    if (as_uniform(count < k)) {
        return Threshold(KEY_NAN, k);
    }
    var range = key_range(failed.threshold.key + 1u, failed.top, 0u, 0u);
    loop {
        for (var octet = thread; octet < source.octets; octet += THREADS) {
            count_octet(range, load_source_octet(row, source, octet));
        }
        range = narrow_by_bins(range, k);
        continuing {
            break if as_uniform(is_narrow(range, most_candidates(source, k)));
        }
    }
    return threshold_of(range, k, most_candidates(source, k));
}

// Each spare chunk costs 32 values.
fn most_candidates(source: Source, k: u32) -> u32 {
    return select(CAPACITY, min(CAPACITY, 2u * k + 32u), reads_maxima(source));
}

// Fills `candidate_columns`, in order unless `any_order`, and returns how many. k is from 1 to the
// row's length. The bins must have been cleared.
fn find_candidates(input: Input, k: u32, any_order: bool) -> u32 {
    let row = input.row;
    var source = row_source(row);
    if (CHUNKED == 1u && needs_maxima(row, k)) {
        source = maxima_source(row);
    }
    let takes_all = row.length <= min(max(k + k / 8u, COUNTING_MAX), CAPACITY);
    var attempt = select(ATTEMPT_GUESSED, ATTEMPT_GIVEN, takes_all);
    if (SAMPLES == 1u && row.length >= SHORTEST_SAMPLED_ROW) {
        attempt = ATTEMPT_SAMPLED;
    }
    var guess = Guess(Threshold(KEY_NAN, k), 0u);
    var count = 0u;
    // One loop serves both sources, which halves the code that a driver has to compile.
    loop {
        let samples = SAMPLES == 1u && attempt == ATTEMPT_SAMPLED;
        if (as_uniform(samples || attempt == ATTEMPT_GUESSED)) {
            guess = guess_threshold(input, source, k, samples);
        } else if (as_uniform(attempt == ATTEMPT_EXACT)) {
            guess.threshold = exact_threshold(row, source, k, guess, count);
            // Ties need their chunks in order. The first chunks that tie hold the first ties.
            let may_be_unordered = any_order & (CHUNKED == 1u);
            if (may_be_unordered && source.kind == SOURCE_LISTED && guess.threshold.ties != 0u) {
                source = maxima_source(row);
                attempt = ATTEMPT_PROVEN;
            }
        }
        let most = select(most_candidates(source, k), NONE, attempt >= ATTEMPT_EXACT);
        count = collect(input, source, guess.threshold, most, any_order);
        let fits = attempt >= ATTEMPT_EXACT || (k <= count && count <= most);
        if (as_uniform(fits && !reads_maxima(source))) {
            break;
        }
        if (fits) {
            // At least k values reach the threshold that k maxima reach.
            source = listed_source(min(count, CAPACITY));
            attempt = select(ATTEMPT_GIVEN, ATTEMPT_PROVEN, attempt == ATTEMPT_PROVEN);
        } else {
            attempt = select(ATTEMPT_EXACT, ATTEMPT_GUESSED, samples);
        }
    }
    return min(count, CAPACITY);
}

// There is at least one. No load is under a branch, where it would wait for the one before.
fn load_own_candidates(row: Row, first: u32, gap: u32, count: u32) -> OwnCandidates {
    var own = OwnCandidates();
#unroll i ITEMS_PER_THREAD
    own.columns[i] = candidate_columns[min(first + i * gap, count - 1u)];
    own.keys[i] = select(KEY_PADDING, load_key(row, own.columns[i]), first + i * gap < count);
#endunroll
    return own;
}
