// The Gumbel-max race in one tile.
//
// An exact score is dear, so floats first bound every kept token from above, by its logit and the
// high half of its word. A token runs only if that bound reaches a lower bound on another's score.
// The bounds are relative to the tile's best logit, so those that matter are under 64 in size, and
// their rounding errors are far below MARGIN on any driver. Floats never choose the winner.

#import load/tile
#import sample/best_draw
#import sample/partials

const MARGIN = 0x1p-8f;

// Logits as floats, in a range where nothing overflows and no subnormal matters.
struct Screen {
    usable: bool,
    // Whether every token that may win counts as a logit of 0.
    is_level: bool,
    scale: f32,
    magnitude_limit: u32,
}

fn open_screen(is_level: bool) -> Screen {
    let exponent = 159 - i32(request.scale.shift);
    let usable = abs(exponent) <= 60 && !request.greedy;
    if (is_level || !usable) {
        return Screen(usable, true, 1.0, (127u + 40u) << 23u);
    }
    let scale = (u32(127 + exponent) << 23u) | ((request.scale.mantissa >> 8u) & 0x7FFFFFu);
    // A logit past the limit is beyond noise: it leads alone, or is hopeless.
    return Screen(true, false, bitcast<f32>(scale), u32(127 + 40 - exponent) << 23u);
}

fn screened_logit(screen: Screen, key: u32) -> f32 {
    return bitcast<f32>(key_sign(key) | min(key_magnitude(key), screen.magnitude_limit));
}

// Noise is a constant minus log2(−ln(1 − u)), and u ≤ −ln(1 − u) ≤ u / (1 − u).
fn noise_at_most(high_half: f32) -> f32 {
    return -log2(high_half + 0x1p-17f);
}

fn noise_at_least(high_half: f32) -> f32 {
    return -log2((high_half + 1.0) * 65536.0 / max(65535.0 - high_half, 1.0));
}

// A bit for each of this thread's keys that may win the tile.
fn screened_runners(tile: u32, tile_keys: TileKeys) -> u32 {
    var keys = tile_keys;
    let top = workgroup_max(thread_max(keys));
    if (top <= KEY_WORST_INFINITY) {
        return 0u;
    }
    let only_top = request.greedy || is_beyond_noise(request.scale, key_magnitude(top));
    let screen = open_screen(only_top);
    let top_logit = select(screened_logit(screen, top), 0.0, screen.is_level);
    // Padding, NaN and −inf are hopeless as they stand.
    if (screen.is_level) {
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
    let lag = min(screened_logit(screen, keys[step][i / 4u][i % 4u]) - top_logit, 0.0);
    let bound = lag * screen.scale + noise_at_most(high_half);
    bounds[8u * step + i] = bound;
    best_half = select(best_half, high_half, bound > best_bound);
    best_bound = max(best_bound, bound);
#endunroll
#endunroll

    // Moved above zero, floats order as their bits do. The top token's score is above −64.
    let assured = best_bound - noise_at_most(best_half) + noise_at_least(best_half);
    let lead = bitcast<f32>(workgroup_max(bitcast<u32>(max(assured + 128.0, 1.0))));
    let bar = select(-128.0, lead - (128.0 + MARGIN), screen.usable);
    var runners = 0u;
    if (best_bound >= bar) {
#unroll step OCTETS
#unroll i 8
        runners |= u32(bounds[8u * step + i] >= bar) << (8u * step + i);
#endunroll
#endunroll
    }
    return runners;
}

fn token_at(tile: u32, bit: u32) -> u32 {
    return 8u * tile_octet(tile, bit / 8u) + bit % 8u;
}

// This thread's part of a tile's race.
struct Field {
    // A bit for each of its keys that runs. With `listed`, one bit for that token.
    runners: u32,
    listed: u32,
    tally: u32,
}

fn screen_tile(tile: u32, prefix: Prefix) -> Field {
    var keys = load_tile(tile);
    var kept = 0u;
    var saw_nan = false;
#unroll step OCTETS
    if (octet_min(keys[step]) > prefix.key) {
        kept += 8u;
    } else {
        saw_nan |= octet_has_nan(keys[step]);
#unroll i 8
        let key = keys[step][i / 4u][i % 4u];
        let is_kept = is_in_prefix(prefix, key, token_at(tile, 8u * step + i));
        kept += u32(is_kept);
#if HAS_CUTOFF
        keys[step][i / 4u][i % 4u] = select(KEY_PADDING, key, is_kept);
#endif
#endunroll
    }
#endunroll
    return Field(screened_runners(tile, keys), NONE, kept + select(0u, NAN_TALLY, saw_nan));
}

// This thread's standing in the tile.
fn run_field(tile: u32, field: Field) -> Standing {
    var standing = Standing(0u, 0u, 0u, field.tally);
    for (var runners = field.runners; runners != 0u; runners &= runners - 1u) {
        let own = token_at(tile, firstTrailingBit(runners));
        let token = select(field.listed, own, field.listed == NONE);
        let key = load_key(token);
        let score = select(score_of(request.scale, key), Wide(0u, key), request.greedy);
        standing = merge_standings(standing, run_token(score, token));
    }
    return standing;
}
