// Gumbel-max over the kept tokens of one tile.
//
// An exact score is dear, so floats first bound every kept token from above, by its logit and the
// high half of its word. A token contends only if that bound reaches a lower bound on another's
// score. The bounds are relative to the tile's best logit, so those that matter are under 64 in
// size, and their rounding errors are far below MARGIN on any driver. Floats never pick the winner.

#import load/tile
#import sample/best_draw

const MARGIN = 0x1p-8f;

// Logits as floats, in a range where nothing overflows and no subnormal matters.
struct FloatScale {
    usable: bool,
    // Whether every token that may win counts as a logit of 0.
    is_level: bool,
    scale: f32,
    magnitude_limit: u32,
}

// This thread's part of a tile.
struct Contenders {
    // A bit for each of its keys that may win. With a `token`, one bit for that.
    bits: u32,
    token: u32,
    // As in a `Draw`.
    count: u32,
}

fn float_scale(request: Request, is_level: bool) -> FloatScale {
    let exponent = 159 - i32(request.scale.shift);
    let usable = abs(exponent) <= 60 && !request.greedy;
    if (is_level || !usable) {
        return FloatScale(usable, true, 1.0, (127u + 40u) << 23u);
    }
    let scale = (u32(127 + exponent) << 23u) | ((request.scale.mantissa >> 8u) & 0x7FFFFFu);
    // A logit past the limit is beyond noise: it leads alone, or is hopeless.
    return FloatScale(true, false, bitcast<f32>(scale), u32(127 + 40 - exponent) << 23u);
}

fn clamped_logit(floats: FloatScale, key: u32) -> f32 {
    return bitcast<f32>(key_sign(key) | min(key_magnitude(key), floats.magnitude_limit));
}

// Noise is a constant minus log2(−ln(1 − u)), and u ≤ −ln(1 − u) ≤ u / (1 − u).
fn noise_at_most(high_half: f32) -> f32 {
    return -log2(high_half + 0x1p-17f);
}

fn noise_at_least(high_half: f32) -> f32 {
    return -log2((high_half + 1.0) * 65536.0 / max(65535.0 - high_half, 1.0));
}

// A bit for each of this thread's keys that may win the tile.
fn contending_bits(request: Request, tile: u32, tile_keys: TileKeys) -> u32 {
    var keys = tile_keys;
    let top = workgroup_max(thread_max(keys));
    if (top <= KEY_WORST_INFINITY) {
        return 0u;
    }
    let only_top = request.greedy || is_beyond_noise(request.scale, key_magnitude(top));
    let floats = float_scale(request, only_top);
    let top_logit = select(clamped_logit(floats, top), 0.0, floats.is_level);
    // Padding, NaN and −inf are hopeless as they stand.
    if (floats.is_level) {
#unroll step OCTETS
#unroll i 8
        let key = keys[step][i / 4u][i % 4u];
        let may_win = (key > KEY_WORST_INFINITY) & (!only_top | (key == top));
        keys[step][i / 4u][i % 4u] = select(KEY_PADDING, SIGN_BIT, may_win);
#endunroll
#endunroll
    }

    var bounds: array<f32, 8u * OCTETS>;
    var best_bound = -0x1p60f;
    var best_half = 0.0;
#unroll step OCTETS
    let halves = noise_halves(request.noise, tile_octet(tile, step), 0u);
#unroll i 8
    let high_half = f32(half_of(halves, i));
    // The `min` stops a compiler from scaling the two logits before it subtracts them.
    let lag = min(clamped_logit(floats, keys[step][i / 4u][i % 4u]) - top_logit, 0.0);
    let bound = lag * floats.scale + noise_at_most(high_half);
    bounds[8u * step + i] = bound;
    best_half = select(best_half, high_half, bound > best_bound);
    best_bound = max(best_bound, bound);
#endunroll
#endunroll

    // Moved above zero, floats order as their bits do. The top token's score is above −64.
    let assured = best_bound - noise_at_most(best_half) + noise_at_least(best_half);
    let lead = bitcast<f32>(workgroup_max(bitcast<u32>(max(assured + 128.0, 1.0))));
    let bar = select(-128.0, lead - (128.0 + MARGIN), floats.usable);
    var bits = 0u;
    if (best_bound >= bar) {
#unroll step OCTETS
#unroll i 8
        bits |= u32(bounds[8u * step + i] >= bar) << (8u * step + i);
#endunroll
#endunroll
    }
    return bits;
}

fn token_at(tile: u32, bit: u32) -> u32 {
    return 8u * tile_octet(tile, bit / 8u) + bit % 8u;
}

fn find_contenders(request: Request, tile: u32, cutoff: Cutoff) -> Contenders {
    var keys = load_tile(request.row, tile);
    var kept = 0u;
    var saw_nan = false;
#unroll step OCTETS
    if (octet_min(keys[step]) > cutoff.key) {
        kept += 8u;
    } else {
        saw_nan |= octet_has_nan(keys[step]);
#unroll i 8
        let key = keys[step][i / 4u][i % 4u];
        let is_kept = keeps(cutoff, key, token_at(tile, 8u * step + i));
        kept += u32(is_kept);
#if HAS_CUTOFF
        keys[step][i / 4u][i % 4u] = select(KEY_PADDING, key, is_kept);
#endif
#endunroll
    }
#endunroll
    let bits = contending_bits(request, tile, keys);
    return Contenders(bits, NONE, kept + select(0u, SAW_NAN, saw_nan));
}

// This thread's best draw in the tile.
fn draw_contenders(request: Request, tile: u32, contenders: Contenders) -> Draw {
    var best = Draw(0u, 0u, 0u, contenders.count);
    for (var bits = contenders.bits; bits != 0u; bits &= bits - 1u) {
        let own = token_at(tile, firstTrailingBit(bits));
        let token = select(contenders.token, own, contenders.token == NONE);
        let key = load_key(request.row, token);
        let score = select(score_of(request.scale, key), Wide(0u, key), request.greedy);
        best = merge_draws(best, draw_token(request, score, token));
    }
    return best;
}
