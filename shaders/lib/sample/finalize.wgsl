// How a token becomes the row's result, and in a chained step the slot's next token.
//
// A slot's text is written only by the one row that uses it, once every dispatch has drawn from it.

#import workgroup/reduce_scan
#import sample/count_table
#import sample/request
#import sample/results
#if RULES
#import sample/sequences
#endif

// Verification appends a whole sequence at once, in a later dispatch.
fn chains_here() -> bool {
    return params.chains != 0u && !verifies();
}

fn is_valid_bias(slot: Slot, entry: u32) -> bool {
    let amount = bias_amount(slot, entry);
    let is_in_order = bias_token(slot, max(entry, 1u) - 1u) <= bias_token(slot, entry);
    return is_in_order & (is_finite(amount) | (amount == (FLOAT_SIGN | FLOAT_INFINITY)));
}

// What only a look through lists can tell, as status bits: a stop, a bias that is out of
// order or not a valid amount, and another chained row with the same slot.
fn search_lists(slot: Slot, batch_row: u32, token: u32) -> u32 {
    let rivals = select(0u, params.batch_rows, chains_here() && has_slot_map());
    let longest = max(max(slot.header.stop_count, bias_count(slot)), rivals);
    // In verification, only a kernel that has the drafts can tell.
    let has_sequences = has_rules(slot.header) & ((TREES == 1u) | !verifies());
    if (as_uniform((longest == 0u) & !has_sequences)) {
        return 0u;
    }
    var found = 0u;
#if RULES
    if (has_sequences && completes_stop(slot, batch_row, token, thread, THREADS)) {
        found = STATUS_STOPPED;
    }
#endif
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

// Writes the row's result, and returns whether that is a new token. It is NONE for a refused row,
// and the state is NONE for a request that has none.
fn finalize_row(request: Request, token: u32, kept: u32, state: u32, saw_nan: bool) -> bool {
    let slot = request.slot;
    var refusal = refusal_of(request);
    var status = 0u;
    if (as_uniform(refusal == 0u)) {
        let is_last = (token != NONE) & (history_length(slot) + 1u == slot.header.max_length);
        status = search_lists(slot, request.batch_row, token)
            | select(0u, STATUS_MAX_TOKENS, is_last)
            | select(0u, STATUS_HAD_NAN, saw_nan)
            | select(0u, STATUS_NOTHING_KEPT, token == NONE);
        refusal = status & (STATUS_BAD_SETTINGS | STATUS_BAD_MAP);
    }
    let is_drawn = (refusal == 0u) & (token != NONE);
    if (thread == 0u) {
        if (refusal == 0u) {
            write_draw(request.batch_row, token, status, kept);
        } else {
            // A slot that has stopped gives the token that it stopped at.
            let repeated = select(NONE, slot.header.stopped - 1u, refusal == REPEATS_STOP);
            write_draw(request.batch_row, repeated, refusal, 0u);
        }
        if ((ADJUSTED == 1u) & (refusal == 0u) & has_stale_counts(slot)) {
            slots[slot.first_quad + SLOT_COUNT_STAMP / 4u][SLOT_COUNT_STAMP % 4u] = count_stamp(slot);
        }
#if RANGED
        results[params.states_at + request.batch_row] = select(NONE, state, is_drawn);
        if (chains_here() & is_drawn & (state != NONE)) {
            slots[slot.first_quad + SLOT_HEADER_QUADS][EXTRA_STATE] = state;
        }
#endif
        if (chains_here() & is_drawn) {
            _ = append_token(slot, token, (status & STATUS_STOPPED) != 0u);
        }
    }
    return is_drawn;
}
