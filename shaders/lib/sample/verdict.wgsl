// What the workgroup of a sequence's first row does with its drawn rows, in a chain or a tree.
//
// A sequence ends within the batch. One that has more rows than there are threads is refused, and
// its further rows were when they were drawn. Only this workgroup writes the sequence's rows.

#import workgroup/reduce_scan
#import sample/results
#import sample/slot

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

// For what `end_and_users` found.
fn is_bad_sequence(first: u32, found: vec2<u32>) -> bool {
    return found.x - first > THREADS || (params.chains != 0u && found.y != found.x - first);
}

fn refuse_sequence(first: u32, end: u32) {
    blank_rows(first, min(end, first + THREADS), STATUS_BAD_MAP);
    write_verdict(first, 0u, NONE);
}

// Whether a row drew a draft's token, and its request goes on after that.
fn accepts(batch_row: u32, draft: u32) -> bool {
    let status = results[params.statuses_at + batch_row];
    let goes_on = (status & (STATUS_STOPPED | STATUS_MAX_TOKENS)) == 0u;
    return goes_on & (draft != NONE) & (drawn_token(batch_row) == draft);
}

fn append_drawn(slot: Slot, batch_row: u32) -> SlotHeader {
    let token = drawn_token(batch_row);
    let status = results[params.statuses_at + batch_row];
    if (is_new_token(token, status)) {
        return append_token(slot, token, (status & STATUS_STOPPED) != 0u);
    }
    return slot.header;
}
