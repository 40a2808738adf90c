// How the best draw becomes the row's result, and in a chained step the slot's next token.
//
// A slot is written only by the one row that uses it, once every launch has drawn from it.
#pragma once

#include "best_draw.h"
#include "results.h"

DEVICE void refuse_row(const Request& request, u32 status) {
    u32 token = status & STATUS_STOPPED ? request.header[SLOT_STOPPED] - 1 : NONE;
    if (thread_index() == 0) write_draw(request.args, request.batch_row, {token, status}, 0);
}

// Verification appends a whole sequence at once, in a later launch.
DEVICE bool chains_here(const Arguments& args) { return args.params.chains && !verifies(args); }

DEVICE bool is_valid_bias(const Slot& slot, u32 entry) {
    u32 amount = slot.bias_amount(entry);
    bool is_in_order = slot.bias_token(greater(entry, 1u) - 1) <= slot.bias_token(entry);
    return is_in_order & (is_finite(amount) | (amount == FLOAT_MINUS_INFINITY));
}

// What only a look through lists can tell, as status bits: a stop token, a bias that is out of
// order or not a valid amount, and another chained row with the same slot.
DEVICE u32 search_lists(Workgroup& group, const Request& request, u32 token) {
    const Arguments& args = request.args;
    const Slot& slot = request.slot;
    u32 stops = token == NONE ? 0 : request.header[SLOT_STOP_COUNT];
    u32 rivals = chains_here(args) && args.slot_map ? args.params.batch_rows : 0;
    u32 longest = greater(greater(stops, request.bias_count()), rivals);
    if (longest == 0) return 0;
    u32 found = 0;
    KEEP_ROLLED
    for (u32 entry = group.thread; entry < longest; entry += group.threads) {
        if (entry < stops && slot.stop_tokens()[entry] == token) found |= STATUS_STOPPED;
        if (entry < request.bias_count() && !is_valid_bias(slot, entry))
            found |= STATUS_BAD_SETTINGS;
        if (entry < rivals && args.slot_map[entry] == slot.index && entry != request.batch_row) {
            found |= STATUS_BAD_MAP;
        }
    }
    return group.bitwise_or(found);
}

// Merges every thread's draw into the row's result.
DEVICE void finalize_row(Workgroup& group, const Request& request, Draw own) {
    Draw draw = group.max(own);
    u32 kept = draw.count % SAW_NAN;
    Result drawn = {~draw.inverted_token};
    bool is_last = request.history_length() + 1 == request.header[SLOT_MAX_LENGTH];
    drawn.status = search_lists(group, request, drawn.token)
        | (is_last && drawn.token != NONE ? STATUS_MAX_TOKENS : 0)
        | (draw.count >= SAW_NAN ? STATUS_HAD_NAN : 0) | (kept == 0 ? STATUS_NOTHING_KEPT : 0);
    if (u32 refusal = drawn.status & (STATUS_BAD_SETTINGS | STATUS_BAD_MAP)) {
        return refuse_row(request, refusal);
    }
    if (group.thread != 0) return;
    write_draw(
        request.args, request.batch_row, drawn, request.is_greedy() ? lesser(kept, 1u) : kept);
    if (chains_here(request.args) && drawn.is_new())
        request.slot.append(drawn.token, drawn.stops());
}
