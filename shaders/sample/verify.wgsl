// Once every row is drawn, the workgroup of a sequence's first row finds where its draft ends,
// blanks the later rows, and in a chained step appends the rest. A thread compares each row.
//
// A sequence ends within the batch, whose last row has no draft token to read. One that has more
// rows than there are threads is refused, and its further rows were when they were drawn. Only this
// workgroup writes the sequence's rows.

#import workgroup/reduce_scan
#import sample/results
#import sample/sequences

fn write_verdict(first: u32, accepted: u32, next: u32) {
    if (thread == 0u) {
        results[params.accepted_at + first] = accepted;
        write_token(params.next_at, first, next);
    }
}

// For at most THREADS rows.
fn blank_rows(first: u32, end: u32, status: u32) {
    if (first + thread < end) {
        write_draw(first + thread, NONE, status, 0u);
    }
    if (params.log_probs_at != NONE) {
        for (var blank = first; blank < end; blank++) {
            write_log_probs(blank, NONE, vec3(NONE));
        }
    }
}

// The row after the sequence, and how many rows of the whole batch use its slot.
fn end_and_users(index: u32, first: u32) -> vec2<u32> {
    var end = params.batch_rows;
    var users = 0u;
    for (var other = thread; other < params.batch_rows; other += THREADS) {
        let shares = slot_of(other) == index;
        end = select(min(end, other), end, shares || other < first);
        users += u32(shares);
    }
    let found = workgroup_max_and_add(~end, users);
    return vec2(~found.x, found.y);
}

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
    if (is_padding(slot.index) || slot.drafted != 0u) {
        write_verdict(first, NONE, NONE);
        return;
    }
    let found = end_and_users(slot.index, first);
    let end = found.x;
    if (end - first > THREADS || (params.chains != 0u && found.y != end - first)) {
        blank_rows(first, min(end, first + THREADS), STATUS_BAD_MAP);
        write_verdict(first, 0u, NONE);
        return;
    }

    let own = first + thread;
#if RULES
    if (((slot.header.flags & FLAG_RULES) != 0u) & (own < end)) {
        note_stop_sequence(Slot(slot.index, slot.first_quad, slot.header, thread), own);
    }
    storageBarrier();
#endif
    var matches = false;
    if (own + 1u < end) {
        let token = drawn_token(own);
        let status = results[params.statuses_at + own];
        let goes_on = (status & (STATUS_STOPPED | STATUS_MAX_TOKENS)) == 0u;
        matches = goes_on && token != NONE && token == drafts[params.drafts_at + own];
    }
    let last = ~workgroup_max(select(~own, 0u, matches));
    blank_rows(last + 1u, end, STATUS_SKIPPED);
    write_verdict(first, last - first, drawn_token(last));
    if (params.chains != 0u && thread == 0u) {
        for (var step = first; step <= last; step++) {
            let token = drawn_token(step);
            let status = results[params.statuses_at + step];
            if (is_new_token(token, status)) {
                slot.header = append_token(slot, token, (status & STATUS_STOPPED) != 0u);
            }
        }
    }
}
