// Whether top-p keeps one token, as far as floats can prove it, without the row's cutoff.
//
// A token is kept when the mass ahead of it is under p of the row's. The chunks' records bound that
// mass from both sides, and only if p lies between are the chunks in doubt read again. The bounds
// on what is read are those of `select/chunk_list`.

#import select/chunk_list
#import softmax/filters
#import softmax/float_scale

// Of the total. By Vulkan's precision a float sum here is off by under 1.8e-5 of itself, and an
// exact one by 3.5e-6. Near the goal, the sums that are compared come to under twice the total.
const MASS_ERROR = 0x1p-14f;

const KEPT = 0u;
const DROPPED = 1u;
const UNPROVED = 2u;

// Masses are in units of the best token's.
struct Scales {
    scale: f32,
    top_logit: f32,
}

fn weigh(scales: Scales, key: u32) -> f32 {
    return float_mass(scales.scale, scales.top_logit, clamped_logit(key));
}

// This thread's share of (the total, the least mass through the token, the most). It lists the
// chunks in doubt: those whose other tokens weigh enough for one of them to be ahead too.
fn weigh_records(row: Row, scales: Scales, through: Cutoff) -> vec3<f32> {
    let own_mass = weigh(scales, through.key);
    var sums = vec3(0.0);
    for (var first = 0u; first < record_quads(row); first += ROUND_QUADS) {
        let maxima = load_record_round(row, MAXIMA, first);
        let masses = load_record_round(row, MASSES, first);
        var flags = 0u;
        var round_sums = vec3(0.0);
#unroll step RECORD_SPAN
        if (has_records(row, first, step)) {
#unroll i 4
            const record = 4u * step + i;
            let best = weigh(scales, maxima[step][i]);
            let whole = best * bitcast<f32>(masses[step][i]);
            let reaches = keeps(through, maxima[step][i], 32u * chunk_of(first, record));
            let is_in_doubt = reaches & (whole * (1.0 + MASS_ERROR) - best >= own_mass);
            let least = select(0.0, best, reaches);
            round_sums += vec3(whole, least, select(least, whole, is_in_doubt));
            flags |= u32(is_in_doubt) << record;
#endunroll
        }
#endunroll
        sums += round_sums;
        list_chunks(first, flags);
    }
    return sums;
}

// This thread's share of the mass behind a token, in one block of the chunks' octets.
fn weigh_behind(row: Row, scales: Scales, through: Cutoff, chunks: Chunks, first: u32) -> f32 {
    var sum = 0.0;
    let end = min(first + WEIGHED_AT_ONCE, chunks.octets);
    for (var place = first + thread; place < end; place += 2u * THREADS) {
        var octets: array<u32, 2>;
        var raw: array<RawOctet, 2>;
#unroll step 2
        octets[step] = listed_octet(chunks, min(place + step * THREADS, end - 1u));
        raw[step] = fetch_octet(row, octets[step]);
#endunroll
#unroll step 2
        let keys = decode_octet(row, raw[step], octets[step]);
        var behind = 0.0;
#unroll i 8
        let key = keys[i / 4u][i % 4u];
        behind += select(weigh(scales, key), 0.0, keeps(through, key, 8u * octets[step] + i));
#endunroll
        sum += select(0.0, behind, place + step * THREADS < end);
#endunroll
    }
    return sum;
}

// A flat row is all in doubt, but most of its tokens prove kept after a few blocks.
const WEIGHED_AT_ONCE = 8u * THREADS;

// For a row that floats serve, whose top-p is measured against all of it.
fn test_top_p(row: Row, filters: Filters, top: u32, key: u32, token: u32) -> u32 {
    let scales = Scales(float_scale(filters.scale), clamped_logit(top));
    let through = Cutoff(key, token + 1u);
    let own_sums = weigh_records(row, scales, through);
    let chunks = finish_list(row);
    let sums = workgroup_add_floats(own_sums);

    let own_mass = weigh(scales, key);
    let drops = has_flag(filters.header, FLAG_DROPS_CROSSING);
    let goal = f32(filters.header.top_p) * 0x1p-32f * sums.x + select(own_mass, 0.0, drops);
    // The best token is always kept, and any other has a mass of 1 ahead of it.
    let kept_below = max(goal, own_mass + 1.0) - MASS_ERROR * sums.x;
    let dropped_above = max(goal, own_mass) + MASS_ERROR * sums.x;
    if (as_uniform((sums.z < kept_below) | (sums.y > dropped_above))) {
        return select(DROPPED, KEPT, sums.z < kept_below);
    }
    var mass = select(sums.x, sums.z, are_listed(chunks));
    for (var first = 0u; as_uniform((first < chunks.octets) & (mass >= kept_below)); first += WEIGHED_AT_ONCE) {
        let behind = weigh_behind(row, scales, through, chunks, first);
        mass -= workgroup_add_floats(vec3(behind, 0.0, 0.0)).x;
    }
    return select(select(UNPROVED, DROPPED, mass > dropped_above), KEPT, mass < kept_below);
}
