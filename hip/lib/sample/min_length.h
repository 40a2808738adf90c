// Below its minimum length a request's stop tokens are banned, unless nothing else is left. So a
// tile that has one looks through the row for another token, and the first that is found ends that.
//
// It reads only the row's own columns, and a search stays inside its list, sorted or not.
#pragma once

#include "request.h"

DEVICE bool has_stop_token(const Request& request, u32 first, u32 size) {
    const u32* stops = request.slot.stop_tokens();
    u32 count = request.header[SLOT_STOP_COUNT], entry = lower_bound(first, stops, 1, count);
    return entry < count && stops[entry] - first < size;
}

// A ban is the first of its token's amounts.
DEVICE bool is_banned_by_bias(const Request& request, u32 token) {
    const Slot& slot = request.slot;
    u32 count = request.bias_count(), entry = lower_bound(token, slot.bias(), 2, count);
    return entry < count && slot.bias_token(entry) == token && !is_finite(slot.bias_amount(entry));
}

// Sets `found`, which was cleared before a barrier. Read it after another.
DEVICE void seek_other_token(const Request& request, u32* found) {
    Row row = request.row;
    row.adjustments.layers &= ~Adjustments::ADJUSTED;
    KEEP_ROLLED
    for (u32 chunk = thread_index(); CHUNK * chunk < row.length; chunk += STREAM_THREADS) {
        KEEP_ROLLED
        for (u32 allowed = row.adjustments.fetch(chunk).allowed; allowed != 0;
            allowed &= allowed - 1) {
            u32 column = CHUNK * chunk + lowest_bit(allowed),
                token = request.args.params.token_base + column;
            bool is_other = column < row.length
                && key_of(row.float_bits(column)) > KEY_WORST_INFINITY
                && !has_stop_token(request, token, 1) && !is_banned_by_bias(request, token);
            if (lds_or(found, u32(is_other)) != 0 || is_other) return;
        }
    }
}

// Bans the stop tokens in `size` columns from `first`, in scratch and in the tile's `new_keys`.
DEVICE void ban_stop_tokens(const Request& request, u32 first, u32 size, u32* new_keys) {
    static LDS u32 has_other_token;
    u32 base = request.args.params.token_base;
    if (!has_stop_token(request, base + first, size)) return;
    if (thread_index() == 0) has_other_token = 0;
    // Other waves have stored keys that this may store again.
    global_barrier();
    seek_other_token(request, &has_other_token);
    barrier();
    KEEP_ROLLED
    for (u32 place = thread_index(); place < size && has_other_token; place += STREAM_THREADS) {
        u32 column = first + place;
        if (!has_stop_token(request, base + column, 1)) continue;
        // A NaN stays one, so that its row is still flagged.
        u32 key = lesser(key_of(request.row.float_bits(column)), KEY_WORST_INFINITY);
        new_keys[place] = request.row.scratch[request.args.params.adjusted_keys_offset + column] =
            key;
    }
    barrier();
}
