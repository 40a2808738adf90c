// How a race's standing becomes the row's result, and in a chained step the slot's next token.
//
// A slot is written only by the one row that uses it, once every dispatch has drawn from it.

#import standing
#import results
#import chain

fn refuse_row() {
    if (thread == 0u) {
        write_draw(batch_row(), request.stopped_at, request.refusal, 0u);
    }
}

// Verification appends a whole sequence at once, in a later dispatch.
fn chains_here() -> bool {
    return params.chains != 0u && !verifies();
}

// What only a look through lists can tell, as status bits: a stop token, a bias that is out of
// order or not a valid amount, and another chained row with the same slot.
fn search_lists(token: u32) -> u32 {
    let rivals = select(0u, params.batch_rows, chains_here() && params.slot_map_at != NONE);
    if (request.stop_count + request.bias_count + rivals == 0u) {
        return 0u;
    }
    var found = 0u;
    for (var entry = thread; entry < request.stop_count; entry += THREADS) {
        found |= select(0u, STATUS_STOPPED, stop_token(entry) == token && token != NONE);
    }
    for (var entry = thread; entry < request.bias_count; entry += THREADS) {
        let amount = bias_amount(entry);
        let is_valid = (is_finite(amount) | (amount == (FLOAT_SIGN | FLOAT_INFINITY)))
            & (bias_token(max(entry, 1u) - 1u) <= bias_token(entry));
        found |= select(STATUS_BAD_SETTINGS, 0u, is_valid);
    }
    for (var other = thread; other < rivals; other += THREADS) {
        found |= select(0u, STATUS_BAD_MAP, slot_of(other) == own_slot.index && other != batch_row());
    }
    return workgroup_or(found);
}

// Merges every thread's standing into the row's result.
fn settle_row(own: Standing) {
    let standing = workgroup_standing(own);
    let token = ~standing.z;
    let kept = standing.w % NAN_TALLY;
    let status = search_lists(token)
        | select(0u, STATUS_HAD_NAN, standing.w >= NAN_TALLY)
        | select(0u, STATUS_NOTHING_KEPT, kept == 0u);
    request.refusal = status & (STATUS_BAD_SETTINGS | STATUS_BAD_MAP);
    if (request.refusal != 0u) {
        refuse_row();
        return;
    }
    if (thread == 0u) {
        write_draw(batch_row(), token, status, select(kept, min(kept, 1u), request.greedy));
    }
    if (chains_here() && token != NONE) {
        storageBarrier();
        if (thread == 0u) {
            append_token(token, (status & STATUS_STOPPED) != 0u);
        }
    }
}
