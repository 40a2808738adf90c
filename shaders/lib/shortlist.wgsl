// One workgroup finds a short list that holds a row's best k, in column order.
//
// The best k values lie in the best k runs, with equal maxima going to the lower run. So the runs
// are listed first, then the values in them, both in the same way: compact what passes a cut, and
// count it. A cut that passes too few or more than CAPACITY is replaced, at last by an exact one.
// Nothing is written past CAPACITY, which is at least 2k or the row's length.

#import source
#import marks
#import held

// Where a cut comes from.
const ATTEMPT_GIVEN = 0u;
const ATTEMPT_SAMPLED = 1u;
const ATTEMPT_GUESSED = 2u;
const ATTEMPT_EXACT = 3u;

// With ONE_ROUND, the row is read once, and stays here.
var<private> only_round: Round;
// No key is above this.
var<private> top_key: u32;

fn round_of(source: Source, first: u32) -> Round {
#if ONE_ROUND
    return only_round;
#else
    return load_round(source, first);
#endif
}

fn has_round(source: Source, first: u32) -> bool {
    return ONE_ROUND == 0u && first < source.octets;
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
    return cut_of(window, k);
}

// Each spare run costs 32 values.
fn longest_list(source: Source, k: u32) -> u32 {
    return select(CAPACITY, min(CAPACITY, 2u * k + 32u), reads_maxima(source));
}

fn mark_round(source: Source, first: u32, keys: Round, cut: Cut) -> Marks {
    var marks = Marks(0u);
#unroll step SPAN
    if (has_step(source, first, step)) {
        marks |= mark_octet(keys[step], cut, 8u * step);
    }
#endunroll
    marks.x = deal_in_order(marks.x);
    if (cut.ties != 0u) {
        workgroupBarrier();
        marks.y = deal_in_order(marks.y);
    }
    return marks;
}

fn list_round(source: Source, first: u32, chosen: u32, first_slot: u32) {
    var slot = first_slot;
    for (var bits = chosen; (bits != 0u) & (slot < CAPACITY); bits &= bits - 1u) {
        let bit = firstTrailingBit(bits);
        let found = 8u * source_place(source, first + SPAN * thread + bit / 8u) + bit % 8u;
        if (reads_maxima(source)) {
            list_keys[slot] = found;
        } else {
            list_columns[slot] = found;
        }
        slot++;
    }
}

// Lists what passes the cut, and returns how much did. It gives up once that is over `most`.
fn compact(source: Source, cut: Cut, most: u32) -> u32 {
    var counted = vec2(0u);
    var first = 0u;
    loop {
        let marks = mark_round(source, first, round_of(source, first), cut);
        let placement = place_marks(marks, cut, counted);
        counted = placement.counted;
        let gives_up = chosen_count(counted, cut) > most;
        list_round(source, first, select(placement.chosen, 0u, gives_up), placement.first_slot);
        continuing {
            first += round_octets(source);
            break if gives_up | !has_round(source, first);
        }
    }
    workgroupBarrier();
    return chosen_count(counted, cut);
}

// Fills `list_columns`, and returns its length. k is from 1 to the row's length. The bins must
// have been cleared.
fn shortlist(k: u32) -> u32 {
    var source = row_source();
#if ONE_ROUND
    only_round = load_round(source, 0u);
#endif
    if (RUNS == 1u && row.length > 8u * max(RUN_OCTETS * k, round_octets(source))) {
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
        }
        let most = select(longest_list(source, k), NONE, attempt == ATTEMPT_EXACT);
        count = compact(source, cut, most);
        let fits = attempt == ATTEMPT_EXACT || (k <= count && count <= most);
        if (fits && !reads_maxima(source)) {
            break;
        }
        attempt = select(ATTEMPT_EXACT, ATTEMPT_GUESSED, samples);
        if (fits) {
            // At least k values reach the cut that k maxima reach.
            source = listed_source(min(count, CAPACITY));
            attempt = ATTEMPT_GIVEN;
        }
    }
    return min(count, CAPACITY);
}
