// Once every row is drawn, the workgroup of a sequence's first row finds where its draft ends,
// blanks the later rows, and in a chained step appends the rest. A thread compares each row.
//
// The batch's last row has no draft token to read. The other bounds are those of `sample/verdict`.

#import sample/sequences
#import sample/verdict

fn note_stop_sequence(slot: Slot, batch_row: u32) {
    let status = results[params.statuses_at + batch_row];
    let token = drawn_token(batch_row);
    if (is_new_token(token, status) && completes_stop(slot, batch_row, token, 0u, 1u)) {
        results[params.statuses_at + batch_row] = status | STATUS_STOPPED;
    }
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    start_workgroup();
    let first = invocation.group.y;
    var slot = open_slot(first);
    if (as_uniform(is_padding(slot.index) || slot.drafted != 0u)) {
        write_verdict(first, NONE, NONE);
        return;
    }
    let found = end_and_users(slot.index, first);
    let end = found.x;
    if (as_uniform(is_bad_sequence(first, found))) {
        refuse_sequence(first, end);
        return;
    }

    let own = first + thread;
#if RULES
    if (((slot.header.flags & FLAG_RULES) != 0u) & (own < end)) {
        note_stop_sequence(Slot(slot.index, slot.first_quad, slot.header, thread), own);
    }
    storageBarrier();
#endif
    let matches = own + 1u < end && accepts(own, drafts[params.drafts_at + own]);
    let last = ~workgroup_max(select(~own, 0u, matches));
    blank_rows(last + 1u, end, STATUS_SKIPPED);
    write_verdict(first, last - first, drawn_token(last));
    if (params.chains != 0u && thread == 0u) {
        for (var step = first; step <= last; step++) {
            slot.header = append_drawn(slot, step);
        }
    }
}
