// One workgroup takes a draft by rejection sampling: the twin of `src/cpu/rejection.rs`.
//
// A first pass adds up the kept tokens' masses. If the coin refuses the draft, a second runs Gumbel-max
// over what each mass has beyond the draft's share of that total. `sample/draft_probs` has checked the
// draft against the row. The other bounds are those of `select/chunk_list`.

#import select/chunk_list
#import softmax/real
#import softmax/wide_sums
#import sample/best_draw
#import sample/notes

// The tokens that a row is drawn from. The key of `ahead` is the best of them.
struct Support {
    ahead: Cutoff,
    cutoff: Cutoff,
    scale: Scale,
}

// Every way to draw leaves its own here, so that there is one copy of these passes to compile.
var<workgroup> supported: Support;

fn support_bits(support: Support, keys: Octet, octet: u32) -> u32 {
    return kept_bits(support.cutoff, keys, octet) & ~kept_bits(support.ahead, keys, octet);
}

fn support_distance(support: Support, key: u32) -> u32 {
    return distance_below(score_of(support.scale, support.ahead.key), score_of(support.scale, key));
}

// value × fraction / 2³², rounded down.
fn wide_fraction(value: Wide, fraction: u32) -> Wide {
    return wide_add(wide_multiply(value.y, fraction), Wide(wide_multiply(value.x, fraction).y, 0u));
}

// A token's probability in the draft, as a part of the total.
fn draft_share(request: Request, total: Wide, token: u32) -> Wide {
    let bits = scratch_word(notes_at(request.batch_row) - params.columns + token);
    let own = unpack(bits);
    let scaled = wide_fraction(total, own.mantissa << 8u);
    let share = wide_shift_right(scaled, u32(clamp(126 - own.exponent, 0, 63)));
    return select(Wide(0u), select(share, total, bits == FLOAT_ONE), is_probability(bits));
}

fn support_mass(row: Row, support: Support, chunks: Chunks) -> Wide {
    var own = Wide(0u);
    for (var walk = start_walk(row, chunks); walk.place < chunks.octets;) {
        let octet = walk.octet;
        let keys = walk_on(row, chunks, &walk);
        for (var bits = support_bits(support, keys, octet); bits != 0u; bits &= bits - 1u) {
            let distance = support_distance(support, key_at(keys, firstTrailingBit(bits)));
            own = wide_add(own, mass_at(distance));
        }
    }
    return workgroup_add_wides(own, Wide(0u))[0];
}

// It is 0 if no mass is left.
fn draw_residual(request: Request, support: Support, chunks: Chunks, total: Wide) -> Draw {
    var best = Draw(0u);
    for (var walk = start_walk(request.row, chunks); walk.place < chunks.octets;) {
        let octet = walk.octet;
        let keys = walk_on(request.row, chunks, &walk);
        let high = noise_halves(request.noise, octet, RESIDUAL_HALVES);
        for (var bits = support_bits(support, keys, octet); bits != 0u; bits &= bits - 1u) {
            let token = 8u * octet + firstTrailingBit(bits);
            let distance = support_distance(support, key_at(keys, token % 8u));
            // The logarithm of its whole mass is under 41 less its distance.
            let most = saturating_subtract(41u * ONE, distance) + most_gumbel(half_of(high, token));
            if (most < best.x) {
                continue;
            }
            let share = draft_share(request, total, token);
            if (wide_less(share, mass_at(distance))) {
                let low = noise_halves(request.noise, octet, RESIDUAL_HALVES + 1u);
                let lead = fixed_log2(wide_subtract(mass_at(distance), share));
                best = better_draw(best, Draw(lead + gumbel(joined_halves(high, low, token)), ~token));
            }
        }
    }
    // It parts the loop from the uniform branches that follow, as in `samplers/range_draw`.
    workgroupBarrier();
    return draw_with_score(best, workgroup_max(best.x));
}

// The row's token. Its plain draw stays if it has no draft, keeps one token, or has no residual.
fn accept_or_redraw(request: Request, support: Support, count: u32, plain: Draw) -> Draw {
    let draft = scratch_word(notes_at(request.batch_row) + NOTE_DRAFT);
    if (as_uniform((draft == NONE) | (count == 1u))) {
        return plain;
    }
    let chunks = chunks_within(request.row, support.cutoff);
    let total = support_mass(request.row, support, chunks);
    let key = load_key(request.row, draft);
    let is_kept = keeps(support.cutoff, key, draft) & !keeps(support.ahead, key, draft);
    let bar = wide_fraction(draft_share(request, total, draft), noise_halves(request.noise, 0u, 2u).y);
    if (as_uniform(is_kept & wide_less(bar, mass_at(support_distance(support, key))))) {
        return Draw(0u, ~draft);
    }
    let redrawn = draw_residual(request, support, chunks, total);
    return select(plain, redrawn, redrawn.y != 0u);
}
