// One workgroup runs Gumbel-max over the tokens that a cutoff keeps.
//
// An exact score is dear, so only the tokens whose level may reach a bar get one, and only the
// chunks whose records allow that are read. A winner that reaches the bar beats all the rest.
// Otherwise the bar goes down, at last to nothing. The bounds are those of `select/chunk_list`.

#import select/chunk_list
#import softmax/float_scale
#import sample/best_draw
#import sample/noise_bounds

// The first bar lies this far below the best rough level, and a later one that far below the last.
// Each unit halves the chance of another round, and doubles the tokens to score.
const FIRST_LEEWAY = 2.0;
const LATER_LEEWAY = 4.0;
// A bar starts under 18 above the best score, whose own level is at most 6 below it.
const MOST_BARS = 8u;

struct Race {
    draw: Draw,
    // A little under the winner's.
    level: f32,
}

fn contending_chunks(row: Row, cutoff: Cutoff, bar: u32) -> Chunks {
    for (var first = 0u; first < record_quads(row); first += ROUND_QUADS) {
        let bounds = load_record_round(row, BOUNDS, first);
        let maxima = load_record_round(row, MAXIMA, first);
        var flags = 0u;
#unroll step RECORD_SPAN
#unroll i 4
        flags |= u32((bounds[step][i] >= bar) & (maxima[step][i] >= cutoff.key)) << (4u * step + i);
#endunroll
#endunroll
        list_chunks(first, flags);
    }
    return finish_list(row);
}

// This thread's best draw.
fn draw_contenders(request: Request, top: u32, cutoff: Cutoff, bar: f32) -> Draw {
    let chunks = contending_chunks(request.row, cutoff, ordered_bits(bar));
    var best = Draw(0u);
    for (var place = thread; place < chunks.octets; place += THREADS) {
        let octet = listed_octet(chunks, place);
        let raw = fetch_octet(request.row, octet);
        // Both are made while the load is in flight.
        let high = noise_halves(request.noise, token_base() / 8u + octet, 0u);
        let low = noise_halves(request.noise, token_base() / 8u + octet, 1u);
        let keys = decode_octet(request.row, raw, octet);
        var bits = 0u;
#unroll i 8
        let logit = clamped_logit(keys[i / 4u][i % 4u]);
        let level = rough_level(float_scale(request.scale), logit, half_of(high, i));
        bits |= u32(level + level_doubt(half_of(high, i) == 0u) >= bar) << i;
#endunroll
        for (bits &= kept_bits(cutoff, keys, octet); bits != 0u; bits &= bits - 1u) {
            let bit = firstTrailingBit(bits);
            let word = joined_halves(high, low, bit);
            let draw = draw_token(request, top, key_at(keys, bit), 8u * octet + bit, word);
            best = better_draw(best, draw);
        }
    }
    return best;
}

// `first_bar` affects only the time. The cutoff keeps the best token.
fn race(request: Request, top: u32, kept: Cutoff, first_bar: f32) -> Race {
    const NO_BAR = -0x1p126f;
    let only_top = is_beyond_noise(request.scale, key_magnitude(top));
    let cutoff = stricter_cutoff(kept, Cutoff(select(0u, top, only_top), NONE));
    let top_score = clamped_logit(top) * float_scale(request.scale);
    // Levels that matter are within 64 of that, and the margin is far above their rounding errors.
    let margin = 0x1p-8f + abs(top_score) * 0x1p-19f;
    var bar = select(NO_BAR, first_bar - 2.0 * margin, floats_serve(request.scale, top));
    var found = Race();
    for (var bars = 1u;; bars++) {
        let own = draw_contenders(request, top, cutoff, bar);
        let score = workgroup_max(own.x);
        let lead = f32(max(score, OUT_OF_REACH) - OUT_OF_REACH) * 0x1p-24f - LEVEL_OFFSET;
        found = Race(draw_with_score(own, score), top_score + (lead - margin));
        if (as_uniform(bar <= found.level)) {
            break;
        }
        bar = select(max(found.level, bar - (LATER_LEEWAY + margin)), NO_BAR, bars >= MOST_BARS);
    }
    return found;
}
