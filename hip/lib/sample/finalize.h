// How a token becomes the row's result, and in a chained step the slot's next token.
//
// A slot's text is written only by the one row that uses it, once every launch has drawn from it.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "count_table.h"
#include "results.h"
#include "sequences.h"

// Verification appends a whole sequence at once, in a later launch.
DEVICE bool chains_here(const Arguments& args) { return args.params.chains && !verifies(args); }

DEVICE bool is_valid_bias(const Slot& slot, u32 entry) {
    u32 amount = slot.bias_amount(entry);
    bool is_in_order = slot.bias_token(greater(entry, 1u) - 1) <= slot.bias_token(entry);
    return is_in_order & (is_finite(amount) | (amount == FLOAT_MINUS_INFINITY));
}

// What only a look through lists can tell, as status bits: a stop, a bias that is out of
// order or not a valid amount, and another chained row with the same slot.
DEVICE u32 search_lists(Workgroup& group, const Request& request, u32 token) {
    const Arguments& args = request.args;
    const Slot& slot = request.slot;
    u32 stops = token == NONE ? 0 : request.header[SLOT_STOP_COUNT];
    u32 rivals = chains_here(args) && args.slot_map ? args.params.batch_rows : 0;
    u32 longest = greater(greater(stops, request.bias_count()), rivals);
    // In a chain of drafts, that is left to the launch that cuts it.
    bool has_sequences = request.asks_for(FLAG_RULES) && (args.constants.trees || !verifies(args));
    if (longest == 0 && !has_sequences) return 0;
    u32 found = 0;
    if (has_sequences
        && completes_stop(
            slot, request.header[SLOT_LENGTH], notes_of(args), token, group.thread,
            group.threads)) {
        found = STATUS_STOPPED;
    }
    KEEP_ROLLED
    for (u32 entry = group.thread; entry < longest; entry += group.threads) {
        if (entry < stops && slot.stop_tokens()[entry] == token) found |= STATUS_STOPPED;
        if (entry < request.bias_count() && !is_valid_bias(slot, entry))
            found |= STATUS_BAD_SETTINGS;
        if (entry < rivals && in_global(args.slot_map)[entry] == slot.index
            && entry != request.batch_row) {
            found |= STATUS_BAD_MAP;
        }
    }
    return group.bitwise_or(found);
}

// Writes the row's result, and returns whether that is a new token. It is NONE for a refused row.
DEVICE bool finalize_row(
    Workgroup& group, const Request& request, u32 refusal, u32 token, u32 kept, bool saw_nan) {
    Result drawn = {token};
    if (refusal == 0) {
        bool is_last = request.history_length() + 1 == request.header[SLOT_MAX_LENGTH];
        drawn.status = search_lists(group, request, token) | (saw_nan ? STATUS_HAD_NAN : 0)
            | (token == NONE  ? STATUS_NOTHING_KEPT
                    : is_last ? STATUS_MAX_TOKENS
                              : 0);
        refusal = drawn.status & (STATUS_BAD_SETTINGS | STATUS_BAD_MAP);
    }
    // A slot that has stopped gives the token that it stopped at.
    if (refusal != 0)
        drawn = {refusal & STATUS_STOPPED ? request.header[SLOT_STOPPED] - 1 : NONE, refusal};
    if (group.thread == 0) {
        write_draw(request.args, request.batch_row, drawn, refusal == 0 ? kept : 0);
        CountTable table = {request};
        if (request.args.constants.adjusted && refusal == 0 && table.length() != 0)
            request.slot.words[SLOT_COUNT_STAMP] = table.stamp();
        if (chains_here(request.args) && drawn.is_new()) request.slot.append(token, drawn.stops());
    }
    return drawn.is_new();
}

// NONE for a request that has none, or drew nothing.
DEVICE void write_state(const Request& request, u32 state) {
    if (thread_index() != 0) return;
    in_global(request.args.results)[request.args.params.states_at + request.batch_row] = state;
    if (chains_here(request.args) && state != NONE) request.slot.extras()[EXTRA_STATE] = state;
}
