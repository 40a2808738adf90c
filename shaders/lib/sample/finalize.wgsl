// How a race's standing becomes the row's result, and in a chained step the slot's next token.
//
// A slot is written only by the one row that uses it, once every dispatch has drawn from it.

#import sample/best_draw
#import sample/results
#import sample/chain

fn refuse_row() {
    if (thread == 0u) {
        write_draw(batch_row(), request.stopped_at, request.refusal, 0u);
    }
}

// Verification appends a whole sequence at once, in a later dispatch.
fn chains_here() -> bool {
    return params.chains != 0u && !verifies();
}

fn is_valid_bias(entry: u32) -> bool {
    let amount = bias_amount(entry);
    let is_in_order = bias_token(max(entry, 1u) - 1u) <= bias_token(entry);
    return is_in_order & (is_finite(amount) | (amount == (FLOAT_SIGN | FLOAT_INFINITY)));
}

// What only a look through lists can tell, as status bits: a stop token, a bias that is out of
// order or not a valid amount, and another chained row with the same slot.
fn search_lists(token: u32) -> u32 {
    let rivals = select(0u, params.batch_rows, chains_here() && has_slot_map());
    let longest = max(max(request.stop_count, request.bias_count), rivals);
    if (longest == 0u) {
        return 0u;
    }
    var found = 0u;
    for (var entry = thread; entry < longest; entry += THREADS) {
        if (entry < request.stop_count && stop_token(entry) == token && token != NONE) {
            found |= STATUS_STOPPED;
        }
        if (entry < request.bias_count && !is_valid_bias(entry)) {
            found |= STATUS_BAD_SETTINGS;
        }
        if (entry < rivals && slot_of(entry) == own_slot.index && entry != batch_row()) {
            found |= STATUS_BAD_MAP;
        }
    }
    return workgroup_or(found);
}

// Merges every thread's standing into the row's result.
fn settle_row(own: Standing) {
    let standing = workgroup_standing(own);
    let token = ~standing.z;
    let kept = standing.w % NAN_TALLY;
    let is_last = (token != NONE) & (history_length() + 1u == own_slot.header.max_length);
    let status = search_lists(token)
        | select(0u, STATUS_MAX_TOKENS, is_last)
        | select(0u, STATUS_HAD_NAN, standing.w >= NAN_TALLY)
        | select(0u, STATUS_NOTHING_KEPT, kept == 0u);
    request.refusal = status & (STATUS_BAD_SETTINGS | STATUS_BAD_MAP);
    if (request.refusal != 0u) {
        refuse_row();
        return;
    }
    if (thread == 0u) {
        write_draw(batch_row(), token, status, select(kept, min(kept, 1u), request.greedy));
        if (chains_here() && token != NONE) {
            append_token(token, (status & STATUS_STOPPED) != 0u);
        }
    }
}
