// How the best draw becomes the row's result, and in a chained step the slot's next token.
//
// A slot is written only by the one row that uses it, once every dispatch has drawn from it.

#import sample/best_draw
#import sample/results

fn write_refusal(batch_row: u32, token: u32, status: u32) {
    if (thread == 0u) {
        write_draw(batch_row, token, status, 0u);
    }
}

// A slot that has stopped gives the token that it stopped at.
fn refuse_row(request: Request) {
    let repeats = request.early_refusal == REPEATS_STOP;
    let token = select(NONE, request.slot.header.stopped - 1u, repeats);
    write_refusal(request.batch_row, token, refusal_of(request));
}

// Verification appends a whole sequence at once, in a later dispatch.
fn chains_here() -> bool {
    return params.chains != 0u && !verifies();
}

fn is_valid_bias(slot: Slot, entry: u32) -> bool {
    let amount = bias_amount(slot, entry);
    let is_in_order = bias_token(slot, max(entry, 1u) - 1u) <= bias_token(slot, entry);
    return is_in_order & (is_finite(amount) | (amount == (FLOAT_SIGN | FLOAT_INFINITY)));
}

// What only a look through lists can tell, as status bits: a stop token, a bias that is out of
// order or not a valid amount, and another chained row with the same slot.
fn search_lists(slot: Slot, batch_row: u32, token: u32) -> u32 {
    let rivals = select(0u, params.batch_rows, chains_here() && has_slot_map());
    let longest = max(max(slot.header.stop_count, bias_count(slot)), rivals);
    if (longest == 0u) {
        return 0u;
    }
    var found = 0u;
    for (var entry = thread; entry < longest; entry += THREADS) {
        if (entry < slot.header.stop_count && stop_token(slot, entry) == token && token != NONE) {
            found |= STATUS_STOPPED;
        }
        if (entry < bias_count(slot) && !is_valid_bias(slot, entry)) {
            found |= STATUS_BAD_SETTINGS;
        }
        if (entry < rivals && slot_of(entry) == slot.index && entry != batch_row) {
            found |= STATUS_BAD_MAP;
        }
    }
    return workgroup_or(found);
}

// Merges every thread's draw into the row's result.
fn finalize_row(request: Request, own: Draw) {
    let slot = request.slot;
    let best = workgroup_best_draw(own);
    let token = ~best.z;
    let kept = best.w % SAW_NAN;
    let is_last = (token != NONE) & (history_length(slot) + 1u == slot.header.max_length);
    let status = search_lists(slot, request.batch_row, token)
        | select(0u, STATUS_MAX_TOKENS, is_last)
        | select(0u, STATUS_HAD_NAN, best.w >= SAW_NAN)
        | select(0u, STATUS_NOTHING_KEPT, kept == 0u);
    let refusal = status & (STATUS_BAD_SETTINGS | STATUS_BAD_MAP);
    if (refusal != 0u) {
        write_refusal(request.batch_row, NONE, refusal);
        return;
    }
    if (thread == 0u) {
        write_draw(request.batch_row, token, status, select(kept, min(kept, 1u), request.greedy));
        if (chains_here() && token != NONE) {
            _ = append_token(slot, token, (status & STATUS_STOPPED) != 0u);
        }
    }
}
