// Once every row is drawn, the workgroup of a sequence's first row finds where its draft ends,
// blanks the later rows, and in a chained step appends the rest. A thread compares each row.
//
// The batch's last row has no draft token to read. The other bounds are those of `sample/verdict`.

#include "../lib/sample/sequences.h"
#include "../lib/sample/verdict.h"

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
    u32 first = group_y();
    Slot slot = open_slot(args, first);
    if (slot.is_padding() || slot.drafted != 0) return write_verdict(args, first, NONE, NONE);

    Sequence sequence(group, args, first, slot.index);
    if (sequence.is_bad) return sequence.refuse(args);

    u32 own = first + group.thread, end = sequence.end;
    if (load_uniform(slot.words + SLOT_FLAGS) & FLAG_RULES) {
        Slot ahead = {slot.params, slot.index, slot.words, group.thread};
        if (own < end) note_stop_sequence(args, ahead, own);
        global_barrier();
    }
    bool matches = own + 1 < end && accepts(args, own, args.drafts[own]);
    u32 last = ~group.max(matches ? 0 : ~own);
    blank_rows(args, last + 1, end, STATUS_SKIPPED);
    write_verdict(args, first, last - first, read_draw(args, last).token);
    if (!args.params.chains || group.thread != 0) return;
    KEEP_ROLLED
    for (u32 step = first; step <= last; step++) append_drawn(args, slot, step);
}
