// One workgroup applies bias, the minimum length, penalties and rules to a tile, of one octet a
// thread.
//
// The tokens that they name are dealt out evenly, since real histories crowd into low ids. Each
// gets a bit and its adjusted key, in scratch, which has room for every column. No other token is
// written. The bounds on what is read are those of `sample/token_counts`.

#import sample/token_counts
#if RULES
#import sample/dry
#endif

// The bias is sorted by token, with one token's amounts in list order.
fn biased(slot: Slot, logit: u32, token: u32) -> u32 {
    var entry = lower_bound(slot, token, params.stop_capacity, 2u, bias_count(slot));
    var sum = logit;
    for (; entry < bias_count(slot) && bias_token(slot, entry) == token; entry++) {
        let amount = bias_amount(slot, entry);
        if (!is_finite(amount)) {
            return FLOAT_SIGN | FLOAT_INFINITY;
        }
        sum = select(sum, float_add(sum, amount), is_finite(sum));
    }
    return sum;
}

fn penalised(header: SlotHeader, logit: u32, count: u32) -> u32 {
    let divided = float_divide(logit, header.repetition);
    let repeated = select(float_multiply(logit, header.repetition), divided, logit < FLOAT_SIGN);
    let for_frequency = float_multiply(header.frequency, bitcast<u32>(f32(count)));
    let amount = float_add(for_frequency, header.presence);
    return select(repeated, float_subtract(repeated, amount), count != 0u);
}

// The token's count gives way to its key.
fn adjust_token(row: Row, slot: Slot, tile: Tokens, place: u32) {
    let token = tile.first + place;
    let column = token - token_base();
    var logit = key_bits(vec4(load_bits(row, column))).x;
    let noted = atomicLoad(&token_counts[place]);
    // A NaN stays one under a ban, so that its row is still flagged.
    let is_number = (logit & ~FLOAT_SIGN) <= FLOAT_INFINITY;
    if (noted >= HAS_BIAS && is_number) {
        logit = biased(slot, logit, token);
    }
    let is_banned = ((noted & STOPS_TOO_SOON) != 0u) & (atomicLoad(&has_other_token) != 0u);
    logit = select(logit, FLOAT_SIGN | FLOAT_INFINITY, is_banned & is_number);
    if (noted % STOPS_TOO_SOON != 0u && is_finite(logit)) {
        logit = penalised(slot.header, logit, noted % IN_PROMPT);
    }
#if RULES
    if ((noted & IS_RULED) != 0u) {
        let verdict = scratch_word(adjusted_key_at(row.adjustments, column));
        if ((verdict == NONE) & is_number) {
            logit = FLOAT_SIGN | FLOAT_INFINITY;
        } else if (verdict != 0u && is_finite(logit) && !is_breaker(slot, token)) {
            logit = dried(slot, logit, verdict - 1u);
        }
    }
#endif
    let key = keys_of(vec4(logit)).x;
    scratch[adjusted_key_at(row.adjustments, column)] = key;
    atomicStore(&token_counts[place], key);
}

// For a tile that starts inside the row. Returns the bits of this thread's octet.
fn adjust_tile(request: Request, tile: u32) -> u32 {
    let row = request.row;
    let size = min(row.length - tile * TILE, TILE);
    let tokens = Tokens(token_base() + tile * TILE, size, counted_length(request.slot) == 0u);
    var noted = Noted();
    if (as_uniform((request.early_refusal == 0u) & has_flag(request.slot.header, FLAG_ADJUSTS))) {
        noted = count_tokens(request, tokens);
        for (var number = thread; number < noted.total; number += THREADS) {
            adjust_token(row, request.slot, tokens, noted_place(noted, number));
        }
    }
    if (thread % CHUNK_OCTETS == 0u && 8u * thread < tokens.size) {
        let first = row.scratch + params.adjusted_bits_offset + tile * TILE_CHUNKS;
        scratch[first + thread / CHUNK_OCTETS] = noted.bits;
    }
    return noted.own_bits;
}

// Reads a tile and adjusts it, for a kernel that needs its keys at once.
fn load_and_adjust_tile(request: Request, tile: u32) -> TileKeys {
    let octet = tile_octet(tile, 0u);
    let raw = fetch_octet(request.row, octet);
    let bits = adjust_tile(request, tile) & (allowed_bits(raw.chunk_bits) >> (8u * octet % 32u));
    var keys = decode_octet(request.row, raw, octet);
    workgroupBarrier();
    if (bits != 0u) {
#unroll i 8
        let adjusted = atomicLoad(&token_counts[8u * thread + i]);
        keys[i / 4u][i % 4u] = select(keys[i / 4u][i % 4u], adjusted, (bits & (1u << i)) != 0u);
#endunroll
    }
    return TileKeys(keys);
}
