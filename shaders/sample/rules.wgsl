// One workgroup a row finds the tokens that its rules on history act on. Each gets its adjusted bit,
// and where its key will be a word for `sample/penalties`: NONE for a ban, and otherwise one more
// than the length by which its repeat passes what DRY allows, or 0.
//
// A block at a time, the threads sift the history together for places that may start a match, and
// then each measures its own. A token outside the row is left out. The other bounds are those of
// `sample/repeats` and `sample/sequences` in the library.

#import sample/dry
#import sample/repeats
#import sample/request

// A bit for each of a thread's 32 places in the block.
var<workgroup> sifted: array<atomic<u32>, THREADS>;

struct Repeats {
    // As far back as either rule sees.
    history: History,
    // The match that no-repeat-ngram bans, or NONE.
    banned_length: u32,
    dry_window: u32,
    // The least that DRY penalises, or NONE, and the most that it counts.
    allowed_length: u32,
    since_breaker: u32,
    longest: u32,
}

// Returns whether this set its bit.
fn mark(row: Row, column: u32) -> bool {
    let bit = 1u << (column % 32u);
    return (atomicOr(&scratch[row.scratch + params.adjusted_bits_offset + column / 32u], bit) & bit)
        == 0u;
}

fn open_repeats(slot: Slot, whole: History) -> Repeats {
    var window = whole;
    window.held = dry_window(slot, whole);
    let banned_length = extra(slot, EXTRA_NO_REPEAT_NGRAM) - 1u;
    var history = whole;
    history.held = select(whole.held, window.held, banned_length == NONE);
    let for_dry = select(longest_that_matters(slot), 0u, window.held == 0u);
    let longest = max(for_dry, select(0u, banned_length, banned_length < LONGEST_MATCH));
    note_near_lengths(history, longest);
    let since = since_breaker(slot, window, for_dry);
    let allowed = extra(slot, EXTRA_DRY_ALLOWED_LENGTH);
    let least = select(NONE, allowed, (allowed <= since) & (window.held != 0u));
    return Repeats(history, banned_length, window.held, least, since, longest);
}

// Neighbouring threads read neighbouring tokens, all of which are one thread's.
fn sift_block(row: Row, repeats: Repeats, share: u32, first: u32) {
    let history = repeats.history;
    let last = token_back(history, 0u);
    let least = min(repeats.banned_length, repeats.allowed_length);
    var bits = 0u;
    for (var batch = 0u; batch < 32u; batch += 16u) {
#unroll i 16
        let start =
            ((batch + i) * (THREADS / 32u) + thread / 32u) * share + first + thread % 32u + 1u;
        let matches = token_back(history, min(start, history.held - 1u)) == last;
        bits |= u32((start <= history.held) & ((least == 0u) | matches)) << (batch + i);
#endunroll
    }
    for (; bits != 0u; bits &= bits - 1u) {
        let owner = firstTrailingBit(bits) * (THREADS / 32u) + thread / 32u;
        let back = owner * share + first + thread % 32u;
        let column = token_back(history, back) - token_base();
        // Most matches end at one token.
        let goes_on = token_back(history, min(back + 2u, history.held - 1u))
            == token_back(history, min(1u, history.held - 1u));
        if ((column < row.length) & (goes_on | (least < 2u))) {
            atomicOr(&sifted[owner], 1u << (thread % 32u));
            if (mark(row, column)) {
                atomicStore(&scratch[adjusted_key_at(row.adjustments, column)], 0u);
            }
        }
    }
}

fn verdict_on(repeats: Repeats, start: u32, length: u32) -> u32 {
    let counted = min(min(length, repeats.since_breaker), repeats.dry_window - start);
    let is_penalised = (start < repeats.dry_window) & (counted >= repeats.allowed_length);
    let excess = select(0u, counted - repeats.allowed_length + 1u, is_penalised);
    return select(excess, NONE, length >= repeats.banned_length);
}

fn note_repeats(row: Row, repeats: Repeats) {
    let is_on = min(repeats.banned_length, repeats.allowed_length) != NONE;
    let share = 32u * divide_up(select(0u, repeats.history.held, is_on), 32u * THREADS);
    var furthest = Furthest();
    for (var first = 0u; as_uniform(first < share); first += 32u) {
        sift_block(row, repeats, share, first);
        storageBarrier();
        workgroupBarrier();
        for (var bits = atomicExchange(&sifted[thread], 0u); bits != 0u; bits &= bits - 1u) {
            let start = thread * share + first + firstTrailingBit(bits) + 1u;
            let length = match_length(repeats.history, start, repeats.longest, &furthest);
            let column = token_back(repeats.history, start - 1u) - token_base();
            let at = adjusted_key_at(row.adjustments, column);
            atomicMax(&scratch[at], verdict_on(repeats, start, length));
        }
        workgroupBarrier();
    }
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(row);
    let slot = request.slot;
    if (as_uniform((request.early_refusal != 0u) | !has_rules(slot.header))) {
        return;
    }
    for (var chunk = thread; 32u * chunk < row.length; chunk += THREADS) {
        atomicStore(&scratch[row.scratch + params.adjusted_bits_offset + chunk], 0u);
    }
    atomicStore(&sifted[thread], 0u);
    let history = open_history(slot, request.batch_row);
    let repeats = open_repeats(slot, history);
    storageBarrier();
    note_repeats(row, repeats);

    let list = rule_list(slot, LIST_BANNED_SEQUENCES);
    for (var entry = thread; entry < list.count; entry += THREADS) {
        let column = last_token(slot, list, entry) - token_base();
        if (column < row.length && leads_up_to(slot, history, list, entry, 0u)) {
            _ = mark(row, column);
            atomicMax(&scratch[adjusted_key_at(row.adjustments, column)], NONE);
        }
    }
}
