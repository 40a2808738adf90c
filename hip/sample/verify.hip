// Once every row is drawn, the workgroup of a sequence's first row finds where its draft ends,
// blanks the later rows, and in a chained step appends the rest. A thread compares each row.
//
// A sequence ends within the batch, whose last row has no draft token to read. One that has more
// rows than there are threads is refused, and its further rows were when they were drawn. Only this
// workgroup writes the sequence's rows.

#include "../lib/sample/results.h"
#include "../lib/sample/sequences.h"
#include "../lib/workgroup/reduce_scan.h"

DEVICE void write_verdict(const Arguments& args, u32 first, u32 accepted, u32 next) {
    if (thread_index() != 0) return;
    args.results[args.params.accepted_at + first] = accepted;
    tokens_from(args, args.params.next_at).write(first, next);
}

// For at most a row a thread.
DEVICE void blank_rows(const Arguments& args, u32 first, u32 end, u32 status) {
    if (first + thread_index() < end) write_draw(args, first + thread_index(), {NONE, status}, 0);
    if (args.params.log_probs_at == NONE) return;
    KEEP_ROLLED
    for (u32 blank = first; blank < end; blank++) write_log_probs(args, blank, NONE, {});
}

DEVICE void note_stop_sequence(const Arguments& args, const Slot& slot, u32 batch_row) {
    Result drawn = read_draw(args, batch_row);
    const u32* drafts = args.drafts + batch_row;
    if (drawn.is_new()
        && completes_stop(slot, slot.words[SLOT_LENGTH], drafts, drawn.token, 0, 1)) {
        in_global(args.results)[args.params.statuses_at + batch_row] =
            drawn.status | STATUS_STOPPED;
    }
}

DEVICE void sample_verify(const Arguments& args) {
    Workgroup group(MAX_DRAFT + 1);
    u32 first = group_y(), rows = args.params.batch_rows;
    Slot slot = open_slot(args, first);
    if (slot.is_padding() || slot.drafted != 0) return write_verdict(args, first, NONE, NONE);

    // The row after the sequence, and how many rows of the whole batch use its slot.
    u32 end = rows, users = 0;
    for (u32 other = group.thread; other < rows; other += group.threads) {
        bool shares = args.slot_map[other] == slot.index;
        if (!shares && other >= first) end = lesser(end, other);
        users += shares;
    }
    end = ~group.max(~end);
    if (end - first > group.threads || (args.params.chains && group.sum(users) != end - first)) {
        blank_rows(args, first, lesser(end, first + group.threads), STATUS_BAD_MAP);
        return write_verdict(args, first, 0, NONE);
    }

    u32 own = first + group.thread;
    if (load_uniform(slot.words + SLOT_FLAGS) & FLAG_RULES) {
        Slot ahead = {slot.params, slot.index, slot.words, group.thread};
        if (own < end) note_stop_sequence(args, ahead, own);
        global_barrier();
    }
    bool matches = false;
    if (own + 1 < end) {
        Result drawn = read_draw(args, own);
        matches = !drawn.is_last() && drawn.token != NONE && drawn.token == args.drafts[own];
    }
    u32 last = ~group.max(matches ? 0 : ~own);
    blank_rows(args, last + 1, end, STATUS_SKIPPED);
    write_verdict(args, first, last - first, read_draw(args, last).token);
    if (!args.params.chains || group.thread != 0) return;
    KEEP_ROLLED
    for (u32 step = first; step <= last; step++) {
        Result drawn = read_draw(args, step);
        if (drawn.is_new()) slot.append(drawn.token, drawn.stops());
    }
}
