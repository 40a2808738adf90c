// One workgroup applies bias, penalties and the minimum to a tile, of one octet a thread.
//
// The tokens that they touch are dealt out evenly, since real histories crowd into low ids. Each
// gets a mark and its adjusted key, in scratch, which has room for every column. No other token is
// written. The bounds on what is read are those of `token_counts.h`.
#pragma once

#include "../workgroup/subgroup.h"
#include "min_length.h"
#include "token_counts.h"

// The bias is sorted by token, with one token's amounts in list order.
DEVICE u32 biased(const Request& request, u32 logit, u32 token) {
    const Slot& slot = request.slot;
    u32 count = request.bias_count(), entry = first_entry_from(token, slot.bias(), 2, count);
    KEEP_ROLLED
    for (; entry < count && slot.bias_token(entry) == token; entry++) {
        u32 amount = slot.bias_amount(entry);
        if (!is_finite(amount)) return FLOAT_MINUS_INFINITY;
        if (is_finite(logit)) logit = float_add(logit, amount);
    }
    return logit;
}

DEVICE u32 penalised(const Request& request, u32 logit, u32 count) {
    u32 repetition = request.header[SLOT_REPETITION];
    u32 divided = float_divide(logit, repetition);
    u32 repeated = logit < FLOAT_SIGN ? divided : float_multiply(logit, repetition);
    u32 for_frequency = float_multiply(request.header[SLOT_FREQUENCY], bits_of(float(count)));
    u32 amount = float_add(for_frequency, request.header[SLOT_PRESENCE]);
    return count == 0 ? repeated : float_subtract(repeated, amount);
}

DEVICE u32 patched_key(const Request& request, u32 token, u32 touch) {
    u32 logit = request.row.float_bits(token);
    // A NaN stays one under a ban, so that its row is still flagged.
    if (touch >= HAS_BIAS && key_of(logit) != KEY_NAN) logit = biased(request, logit, token);
    if ((touch & ~HAS_BIAS) != 0 && is_finite(logit))
        logit = penalised(request, logit, touch % IN_PROMPT);
    return key_of(logit);
}

// For a tile that starts inside the row. Returns the patches of this thread's octet, with padding
// for the tokens that have none.
DEVICE Keys<1> patch_tile(const Request& request, u32 tile) {
    static LDS Touched touched;
    const Params& params = request.args.params;
    u32 thread = thread_index(), first = tile * PATCH_TILE;
    Touches touches = {request, touched, first, lesser(request.row.length - first, PATCH_TILE)};
    Keys<1> own = {};
    if (request.early_refusal() == 0 && request.asks_for(FLAG_ADJUSTS)) {
        touches.count();
        KEEP_ROLLED
        for (u32 entry = thread; entry < touched.count; entry += STREAM_THREADS) {
            // The token's touch gives way to its key.
            u32 place = touched.places[entry];
            u32 key = patched_key(request, first + place, touched.touches[place]);
            touched.touches[place] = request.row.scratch[params.patches_offset + first + place] =
                key;
        }
        barrier();
        // This comes last, as it would otherwise take registers from every request.
        if (request.is_too_short()) {
            ban_stop_tokens(request.reopened(), first, touches.size, touched.touches);
        }
        own.load_octet(0, touched.touches + 8 * thread);
    }
    u32 marks = 0;
    UNROLL(i, 8) marks |= u32(own.octet[0][i] != KEY_PADDING) << i;
    marks = quad_sum(marks << thread % RUN_OCTETS * 8);
    if (thread % RUN_OCTETS == 0 && 8 * thread < touches.size) {
        request.row.scratch[params.marks_offset + (first + 8 * thread) / 32] = marks;
    }
    return own;
}

// Reads a tile and patches it, for a kernel that needs its keys at once.
DEVICE Keys<1> load_and_patch_tile(const Request& request, u32 tile) {
    Row row = request.row;
    row.overlay.layers &= ~Overlay::ADJUSTED;
    u32 octet = tile * STREAM_THREADS + thread_index();
    Fetched<1> fetched = row.fetch(Places<1>{{octet}});
    Keys<1> patches = patch_tile(request, tile);
    // Fetched again, so that it holds no registers through the search for another token.
    if (request.is_too_short()) fetched = row.fetch(Places<1>{{octet}});
    Keys<1> keys = row.decode(fetched);
    u32 allowed = fetched.changes[0].allowed >> octet % RUN_OCTETS * 8;
    UNROLL(i, 8) {
        u32 patch = patches.octet[0][i];
        if (patch != KEY_PADDING) keys.octet[0][i] = Overlay::unless_banned(patch, allowed >> i);
    }
    return keys;
}
