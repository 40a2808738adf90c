// The one pass over a row. It records each chunk's best key and, where the row's request needs
// them, its mass and a bound on its best noisy score. The bounds are those of `select/records`.

#import workgroup/reduce_scan
#import load/numbers
#import select/records
#import softmax/float_scale
#import sample/noise_bounds
#import sample/request

// What some of a row's chunks add up to.
struct Summary {
    top: u32,
    // The best `rough_level`, as `ordered_bits`.
    lead: u32,
    // With COUNTS_KEPT the tokens above −inf, and SAW_NAN for each part that holds a NaN.
    count: u32,
}

// Above 2²⁰ tokens, with room for one from each of a tile's 1,024 octets.
const SAW_NAN = 0x200000u;

fn clamp_count(count: u32) -> u32 {
    return count % SAW_NAN + select(0u, SAW_NAN, count >= SAW_NAN);
}

// The counts are not clamped, and a workgroup's must stay under 2³².
fn merge_summaries(a: Summary, b: Summary) -> Summary {
    return Summary(max(a.top, b.top), max(a.lead, b.lead), a.count + b.count);
}

fn workgroup_summary(own: Summary) -> Summary {
    let all = workgroup_max_pair_and_add(vec2(own.top, own.lead), own.count);
    return Summary(all.x, all.y, clamp_count(all.z));
}

fn best_rough_level(request: Request, numbers: Numbers, halves: vec4<u32>) -> f32 {
    var lead = -0x1p126f;
#unroll i 8
    let logit = clamped_number(numbers.bits[i / 4u][i % 4u]);
    lead = max(lead, rough_level(float_scale(request.scale), logit, half_of(halves, i)));
#endunroll
    return lead;
}

fn chunk_mass(scale: Scale, numbers: Numbers, best: u32) -> f32 {
    var mass = 0.0;
#unroll i 8
    let logit = clamped_number(numbers.bits[i / 4u][i % 4u]);
    mass += float_mass(float_scale(scale), clamped_logit(best), logit);
#endunroll
    return f32(quad_add(u32(mass * 0x1p26f))) * 0x1p-26f;
}

fn survey_octet(request: Request, octet: u32, numbers: Numbers) -> Summary {
    let best = quad_max(best_key(numbers));
    var summary = Summary(best, 0u, u32(numbers.had_nan) * SAW_NAN);
#if COUNTS_KEPT
#unroll i 8
    summary.count += u32(numbers.bits[i / 4u][i % 4u] != TOP_MINUS_INFINITY);
#endunroll
#endif
    // Each thread of a quad writes the kind of record that has its number.
    let kind = thread % CHUNK_OCTETS;
    var record = best;
    var last_kind = MAXIMA;
    if (as_uniform(may_race(request))) {
        let halves = noise_halves(request.noise, token_base() / 8u + octet, 0u);
        let lead = best_rough_level(request, numbers, halves);
        let bound = quad_max(ordered_bits(lead + level_doubt(has_zero_half(halves))));
        summary.lead = ordered_bits(lead);
        record = select(record, bound, kind == BOUNDS);
        last_kind = BOUNDS;
        if (as_uniform(may_test_top_p(request))) {
            let mass = chunk_mass(request.filters.scale, numbers, best);
            record = select(record, bitcast<u32>(mass), kind == MASSES);
            last_kind = MASSES;
        }
    }
    if (kind <= last_kind) {
        store_record(request.row, kind, octet, record);
    }
    return summary;
}
