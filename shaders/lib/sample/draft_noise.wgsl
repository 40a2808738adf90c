// How a draft ranks its tokens: by key, or as the plain sampler would with a slot's next noise.
//
// The slot's words only enter arithmetic, so garbage there stays in bounds.

#import softmax/score
#import sample/gumbel

const HAS_NOISE = SHARES_NOISE == 1u;

fn has_bad_slot() -> bool {
    if (!HAS_NOISE) {
        return false;
    }
    let header = load_slot_header(params.slots_at / 4u);
    return (header.flags & ~ALL_FLAGS) != SLOT_TAG || !is_scale(Scale(header.scale_mantissa, header.scale_shift));
}

// A rank's two words, and then its token. A key is the high word. Every score lies above the keys that get
// no noise.
alias Drafted = vec3<u32>;

// The first has the lower token, and wins a tie.
fn better_draft(a: Drafted, b: Drafted) -> Drafted {
    return select(a, b, select(a.y < b.y, wide_less(a.xy, b.xy), HAS_NOISE));
}

// The best of four tokens from a multiple of four, in this round's step.
fn best_draft(keys: vec4<u32>, ids: vec4<u32>) -> Drafted {
    var lows = vec4(0u);
    var highs = keys;
    if (HAS_NOISE) {
        let header = load_slot_header(params.slots_at / 4u);
        let seed = Wide(header.seed_low, header.seed_high);
        let noise = Noise(seed, header.stream, header.position + params.round);
        let high = noise_halves(noise, ids.x / 8u, 0u);
        let low = noise_halves(noise, ids.x / 8u, 1u);
        let draws = (header.flags & FLAG_GREEDY) == 0u && header.top_k != 1u;
#unroll i 4
        if (draws && keys[i] > KEY_WORST_INFINITY) {
            let word = joined_halves(high, low, ids[i]);
            let score = score_of(Scale(header.scale_mantissa, header.scale_shift), keys[i]);
            let rank = wide_add(score, Wide(gumbel(word), 0u));
            lows[i] = rank.x;
            highs[i] = rank.y;
        }
#endunroll
    }
    var best = Drafted();
#unroll i 4
    best = better_draft(best, Drafted(lows[i], highs[i], ids[i]));
#endunroll
    return best;
}
