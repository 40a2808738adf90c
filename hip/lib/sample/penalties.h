// One workgroup applies bias, penalties, rules and the minimum length to a tile, of one octet a
// thread.
//
// The tokens that they name are dealt out evenly, since real histories crowd into low ids. Each
// gets a bit and its adjusted key, in scratch, which has room for every column. No other token is
// written. The bounds on what is read are those of `sample/token_counts`.
#pragma once

#include "../workgroup/subgroup.h"
#include "dry.h"
#include "min_length.h"
#include "token_counts.h"

// The bias is sorted by token, with one token's amounts in list order.
DEVICE u32 biased(const Request& request, u32 logit, u32 token) {
    const Slot& slot = request.slot;
    u32 count = request.bias_count(), entry = lower_bound(token, slot.bias(), 2, count);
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

template <bool RULES> DEVICE u32 adjusted_key(const Request& request, u32 token, u32 noted) {
    u32 column = request.column_of(token), logit = request.row.float_bits(column);
    // A NaN stays one under a ban, so that its row is still flagged.
    if (noted >= HAS_BIAS && key_of(logit) != KEY_NAN) logit = biased(request, logit, token);
    if (noted % IS_RULED != 0 && is_finite(logit))
        logit = penalised(request, logit, noted % IN_PROMPT);
    if (RULES && (noted & IS_RULED)) {
        u32 verdict = request.row.scratch[request.args.params.adjusted_keys_offset + column];
        if (verdict == NONE) return lesser(key_of(logit), KEY_WORST_INFINITY);
        Dry dry = {request.slot};
        if (verdict != 0 && is_finite(logit) && !dry.is_breaker(token))
            logit = dry.lowered(logit, verdict - 1);
    }
    return key_of(logit);
}

// For a tile that starts inside the row. Returns the adjusted keys of this thread's octet, with
// padding for the tokens that have none.
template <bool RULES> DEVICE Keys<1> adjust_tile(const Request& request, u32 tile) {
    static LDS TokenCounts counts;
    const Params& params = request.args.params;
    u32 thread = thread_index(), first = tile * PENALTY_TILE;
    TokenCounter counter = {request, counts, params.token_base + first,
        lesser(request.row.length - first, PENALTY_TILE)};
    Keys<1> own = {};
    if (request.early_refusal() == 0 && request.asks_for(FLAG_ADJUSTS)) {
        counter.count(RULES);
        Request counted = request.reopened();
        KEEP_ROLLED
        for (u32 entry = thread; entry < counts.count; entry += STREAM_THREADS) {
            // The token's count gives way to its key.
            u32 place = counts.places[entry];
            u32 key = adjusted_key<RULES>(
                counted, counted.args.params.token_base + first + place, counts.words[place]);
            counts.words[place] = counted.row.scratch[params.adjusted_keys_offset + first + place] =
                key;
        }
        barrier();
        // This comes last, as it would otherwise take registers from every request.
        if (counted.is_too_short()) {
            ban_stop_tokens(request.reopened(), first, counter.size, counts.words);
        }
        own.load_octet(0, counts.words + 8 * thread);
    }
    u32 bits = 0;
    UNROLL(i, 8) bits |= u32(own.octet[0][i] != KEY_PADDING) << i;
    bits = quad_sum(bits << thread % CHUNK_OCTETS * 8);
    if (thread % CHUNK_OCTETS == 0 && 8 * thread < counter.size) {
        request.row.scratch[params.adjusted_bits_offset + (first + 8 * thread) / 32] = bits;
    }
    return own;
}

// Reads a tile and adjusts it, for a kernel that needs its keys at once.
template <bool RULES> DEVICE Keys<1> load_and_adjust_tile(const Request& request, u32 tile) {
    Row row = request.row;
    row.adjustments.layers &= ~Adjustments::ADJUSTED;
    u32 octet = tile * STREAM_THREADS + thread_index();
    Fetched<1> fetched = row.fetch(Octets<1>{{octet}});
    Keys<1> new_keys = adjust_tile<RULES>(request, tile);
    // Fetched again, so that it holds no registers through the search for another token.
    if (request.is_too_short()) fetched = row.fetch(Octets<1>{{octet}});
    Keys<1> keys = row.decode(fetched);
    u32 allowed = fetched.chunk_bits[0].allowed >> octet % CHUNK_OCTETS * 8;
    UNROLL(i, 8) {
        u32 new_key = new_keys.octet[0][i];
        if (new_key != KEY_PADDING)
            keys.octet[0][i] = Adjustments::unless_banned(new_key, allowed >> i);
    }
    return keys;
}
