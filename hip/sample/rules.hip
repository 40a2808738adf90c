// One workgroup a row finds the tokens that its rules on history act on. Each gets its adjusted
// bit, and where its key will be a word for `sample/penalties`: NONE for a ban, and otherwise one
// more than the length by which its repeat passes what DRY allows, or 0.
//
// A block at a time, the threads sift the history together for places that may start a match, and
// then each measures its own. A token outside the row is left out. The other bounds are those of
// `sample/repeats` and `sample/sequences` in the library.

#include "../lib/sample/dry.h"
#include "../lib/sample/repeats.h"
#include "../lib/sample/request.h"

namespace rules {

struct Verdicts {
    u32 *bits, *words, columns;
    // The token of column 0.
    u32 base;

    // Returns whether this set its bit.
    DEVICE bool mark(u32 column) const {
        u32 bit = 1u << column % 32;
        return (global_or(bits + column / 32, bit) & bit) == 0;
    }
};

struct Lengths {
    // The match that no-repeat-ngram bans, or NONE.
    u32 banned;
    u32 dry_window;
    // The least that DRY penalises, or NONE, and the most that it counts.
    u32 allowed, since_breaker;

    DEVICE u32 verdict(u32 start, u32 length) const {
        u32 counted = lesser(lesser(length, since_breaker), dry_window - start);
        bool is_penalised = (start < dry_window) & (counted >= allowed);
        return length >= banned ? NONE : is_penalised ? counted - allowed + 1 : 0;
    }
};

// A bit for each of a thread's 32 places in the block.
DEVICE u32* sifted() {
    static LDS u32 bits[STREAM_THREADS];
    return bits;
}

// Neighbouring threads read neighbouring tokens, all of which are one thread's.
DEVICE void sift_block(
    const Verdicts& verdicts, const History& history, u32 least, u32 share, u32 first) {
    u32 thread = thread_index(), last = history[0], bits = 0;
    auto owner = [&](u32 step) { return step * (STREAM_THREADS / 32) + thread / 32; };
    auto start = [&](u32 step) { return owner(step) * share + first + thread % 32 + 1; };
    KEEP_ROLLED
    for (u32 batch = 0; batch < 32; batch += 16) {
        u32 tokens[16];
        UNROLL(i, 16) tokens[i] = history[lesser(start(batch + i), history.held - 1)];
        UNROLL(i, 16) {
            bool passes = (start(batch + i) <= history.held) & ((least == 0) | (tokens[i] == last));
            bits = opaque_vector(bits | u32(passes) << (batch + i));
        }
    }
    for (; bits != 0; bits &= bits - 1) {
        u32 column = history[start(lowest_bit(bits)) - 1] - verdicts.base;
        // Most matches end at one token.
        u32 oldest = history.held - 1;
        bool goes_on =
            history[lesser(start(lowest_bit(bits)) + 1, oldest)] == history[lesser(1u, oldest)];
        if ((column >= verdicts.columns) | (!goes_on & (least >= 2))) continue;
        lds_or(&sifted()[owner(lowest_bit(bits))], 1u << thread % 32);
        if (verdicts.mark(column)) verdicts.words[column] = 0;
    }
}

DEVICE void note_repeats(
    Workgroup& group, const Verdicts& verdicts, const Slot& slot, History history) {
    Dry dry = {slot};
    History window = history;
    window.held = dry.window(history);
    Lengths lengths = {slot.extra(EXTRA_NO_REPEAT_NGRAM) - 1, window.held};
    if (lengths.banned == NONE) history.held = window.held;
    u32 for_dry = window.held == 0 ? 0 : dry.longest_that_matters();
    Repeats repeats = {
        history, greater(for_dry, lengths.banned < LONGEST_MATCH ? lengths.banned : 0)};
    repeats.note_near_lengths();
    lengths.since_breaker = dry.since_breaker(group, window, for_dry);
    u32 allowed = slot.extra(EXTRA_DRY_ALLOWED_LENGTH);
    lengths.allowed = allowed <= lengths.since_breaker && window.held != 0 ? allowed : NONE;
    global_barrier();

    u32 least = lesser(lengths.banned, lengths.allowed);
    u32 share = uniform(32 * divide_up(least == NONE ? 0 : history.held, 32 * STREAM_THREADS));
    KEEP_ROLLED
    for (u32 first = 0; first < share; first += 32) {
        sift_block(verdicts, history, least, share, first);
        global_barrier();
        for (u32 bits = sifted()[group.thread]; bits != 0; bits &= bits - 1) {
            u32 start = group.thread * share + first + lowest_bit(bits) + 1;
            u32 verdict = lengths.verdict(start, repeats.length_at(start));
            global_max(verdicts.words + (history[start - 1] - verdicts.base), verdict);
        }
        sifted()[group.thread] = 0;
        barrier();
    }
}

}  // namespace rules

DEVICE void sample_rules(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    if (request.early_refusal() != 0 || !request.asks_for(FLAG_RULES)) return;
    u32* scratch = request.row.scratch;
    rules::Verdicts verdicts = {scratch + args.params.adjusted_bits_offset,
        scratch + args.params.adjusted_keys_offset, request.row.length,
        parked(args.params.token_base)};
    for (u32 chunk = group.thread; CHUNK * chunk < verdicts.columns; chunk += group.threads) {
        verdicts.bits[chunk] = 0;
    }
    rules::sifted()[group.thread] = 0;
    History history(
        request.slot, request.header[SLOT_LENGTH], drafts_before(args, request.batch_row));
    rules::note_repeats(group, verdicts, request.slot, history);

    RuleList list(request.slot, LIST_BANNED_SEQUENCES);
    KEEP_ROLLED
    for (u32 entry = group.thread; entry < list.count; entry += group.threads) {
        u32 column = list.last_token(entry) - verdicts.base;
        if (column >= verdicts.columns || !list.leads_up_to(history, entry, 0)) continue;
        verdicts.mark(column);
        global_max(verdicts.words + column, NONE);
    }
}
