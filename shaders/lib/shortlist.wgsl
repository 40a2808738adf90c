// One workgroup finds a short list that holds a row's best k, in column order.
//
// The best k values lie in the best k runs, with equal maxima going to the lower run. So the runs
// are listed first, then the values in them, both in the same way: compact what passes a cut, and
// count it. A cut that passes too few or more than CAPACITY is replaced, at last by an exact one.
// Nothing is written past CAPACITY, which is at least k or the row's length.

#import source
#import marks

// The keys that a thread holds, of which only the first few may be in use.
alias Held = array<u32, 8>;

// Where a cut comes from, in the order that they are tried.
const ATTEMPT_GIVEN = 0u;
const ATTEMPT_GUESSED = 1u;
const ATTEMPT_EXACT = 2u;

// A cut that passes from k to about `enough` of the keys above `lowest` that the threads hold.
fn cut_held(held: Held, used: u32, lowest: u32, k: u32, enough: u32) -> Cut {
    var ends = vec2(lowest + 1u, 0u);
#unroll i 8
    if (i < used) {
        ends = max(ends, vec2(held[i], select(0u, ~held[i], held[i] > lowest)));
    }
#endunroll
    ends = workgroup_max_pair(ends);
    var window = Window(min(~ends.y, ends.x), ends.x, 0u, 0u);
    loop {
#unroll i 8
        if (i < used) {
            tally(window, held[i], 1u);
        }
#endunroll
        window = narrow_by_bins(window, k);
        continuing {
            break if is_narrow(window, enough);
        }
    }
    return cut_of(window, k);
}

// Each thread keeps BUCKETS strided maxima, and the k-th best of all those is a little below the
// k-th best key. Strides keep winners apart when they crowd together, as they do at low token ids.
fn guess_cut(source: Source, k: u32) -> Cut {
    var held: Held;
    let span = source_span(source);
    for (var first = thread; first < source.octets; first += span * THREADS) {
        var fetched: array<Fetched, SPAN>;
#unroll step SPAN
        let octet = select(NONE, first + step * THREADS, step < span);
        fetched[step] = source_fetch(at_step(source, step), octet);
#endunroll
#unroll step SPAN
        if (fetched[step].place != PAST_EVERY_ROW) {
            let keys = source_keys(at_step(source, step), fetched[step]);
#unroll i 8
            held[i % BUCKETS] = max(held[i % BUCKETS], keys[i / 4u][i % 4u]);
#endunroll
        }
#endunroll
    }
    return cut_held(held, BUCKETS, KEY_WORST_INFINITY, k, k + k / 8u + 8u);
}

// Radix selection over the whole source. Each pass drops at least five bits of the key.
fn exact_cut(source: Source, k: u32) -> Cut {
    var window = Window(KEY_NAN, KEY_MAX, 0u, 0u);
    loop {
        for (var octet = thread; octet < source.octets; octet += THREADS) {
            tally_octet(window, source_keys(source, source_fetch(source, octet)));
        }
        window = narrow_by_bins(window, k);
        continuing {
            break if is_narrow(window, CAPACITY);
        }
    }
    return cut_of(window, k);
}

// Lists what passes the cut, as far as it fits, and returns how much passed.
fn compact(source: Source, cut: Cut) -> u32 {
    let span = clamp(divide_up(source.octets, THREADS), 1u, source_span(source));
    var counted = vec2(0u);
    for (var round = 0u; round < source.octets; round += span * THREADS) {
        let first = round + thread * span;
        var fetched: array<Fetched, SPAN>;
#unroll step SPAN
        let octet = select(NONE, first + step, step < span);
        fetched[step] = source_fetch(at_step(source, step), octet);
#endunroll
        var marks = Marks(0u);
#unroll step SPAN
        if (fetched[step].place != PAST_EVERY_ROW) {
            marks |= mark_octet(source_keys(at_step(source, step), fetched[step]), cut, 8u * step);
        }
#endunroll
        let placement = place_marks(marks, cut, counted);
        counted = placement.counted;
        var slot = placement.first_slot;
        for (var bits = placement.chosen; bits != 0u && slot < CAPACITY; bits &= bits - 1u) {
            let bit = firstTrailingBit(bits);
            let found = 8u * source_place(source, first + bit / 8u) + bit % 8u;
            if (reads_maxima(source)) {
                list_keys[slot] = found;
            } else {
                list_columns[slot] = found;
            }
            slot++;
        }
    }
    workgroupBarrier();
    return chosen_count(counted, cut);
}

// Fills `list_columns`, and returns its length. k is at most the row's length. The bins must have
// been cleared.
fn shortlist(k: u32) -> u32 {
    var source = Source(false, divide_up(row.length, 8u), row.length);
    var needs_no_cut = row.length <= CAPACITY;
#if RUNS
    let runs = divide_up(row.length, 8u * RUN_OCTETS);
    source = Source(true, divide_up(runs, 8u), runs);
    needs_no_cut = runs <= k;
#endif
    var cut = Cut(KEY_NAN, k);
    var attempt = select(ATTEMPT_GUESSED, ATTEMPT_GIVEN, needs_no_cut);
    var count = 0u;
    // One loop serves both sources, which halves the code that a driver has to compile.
    loop {
        if (attempt == ATTEMPT_GUESSED) {
            cut = guess_cut(source, k);
        } else if (attempt == ATTEMPT_EXACT) {
            cut = exact_cut(source, k);
        }
        count = compact(source, cut);
        let fits = attempt == ATTEMPT_EXACT || (min(k, source.size) <= count && count <= CAPACITY);
        count = min(count, CAPACITY);
        if (fits && !reads_maxima(source)) {
            break;
        }
        attempt++;
        if (fits) {
            // At least k values reach the cut that k maxima reach.
            source = Source(false, count * RUN_OCTETS, row.length);
            attempt = ATTEMPT_GIVEN;
        }
    }
    return count;
}

// Fills `list_keys` for ranking. A list longer than `enough`, which is at least k, is first
// trimmed to exactly the best k. Returns its length.
fn settle_list(count: u32, k: u32, enough: u32) -> u32 {
    var held: Held;
    var columns: Held;
#unroll i HELD
    if (thread * HELD + i < count) {
        columns[i] = list_columns[thread * HELD + i];
        held[i] = load_key(columns[i]);
    }
#endunroll
    if (count <= enough) {
#unroll i HELD
        list_keys[thread * HELD + i] = held[i];
#endunroll
        workgroupBarrier();
        return count;
    }

    let cut = cut_held(held, HELD, KEY_PADDING, k, k);
    var marks = Marks(0u);
#unroll i HELD
    marks |= mark(held[i], cut, i);
#endunroll
    let placement = place_marks(marks, cut, vec2(0u));
    var slot = placement.first_slot;
#unroll i HELD
    if ((placement.chosen & (1u << i)) != 0u) {
        list_columns[slot] = columns[i];
        list_keys[slot] = held[i];
        slot++;
    }
#endunroll
    if (thread < 3u && k + thread < CAPACITY) {
        list_keys[k + thread] = KEY_PADDING;
    }
    workgroupBarrier();
    return k;
}
