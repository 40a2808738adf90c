// The one pass over a row. It records each chunk's best key and, where the row's request needs
// them, its mass and a bound on its best noisy score. The bounds are those of `select/records`.

#import workgroup/reduce_scan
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

// Above 2²⁰ tokens, with room for one from each of 1,024 parts.
const SAW_NAN = 0x200000u;

fn clamp_count(count: u32) -> u32 {
    return count % SAW_NAN + select(0u, SAW_NAN, count >= SAW_NAN);
}

fn merge_summaries(a: Summary, b: Summary) -> Summary {
    return Summary(max(a.top, b.top), max(a.lead, b.lead), clamp_count(a.count + b.count));
}

fn workgroup_summary(own: Summary) -> Summary {
    let all = workgroup_max_pair_and_add(vec2(own.top, own.lead), own.count);
    return Summary(all.x, all.y, clamp_count(all.z));
}

// Returns the octet's best rough level.
fn record_bound(request: Request, octet: u32, keys: Octet) -> u32 {
    let halves = noise_halves(request.noise, octet, 0u);
    var lead = -0x1p126f;
#unroll i 8
    let logit = clamped_logit(keys[i / 4u][i % 4u]);
    lead = max(lead, rough_level(float_scale(request.scale), logit, half_of(halves, i)));
#endunroll
    let bound = ordered_bits(lead + level_doubt(has_zero_half(halves)));
    store_record(request.row, BOUNDS, octet, quad_max(bound));
    return ordered_bits(lead);
}

fn record_mass(request: Request, octet: u32, keys: Octet, best: u32) {
    var mass = 0.0;
#unroll i 8
    let logit = clamped_logit(keys[i / 4u][i % 4u]);
    mass += float_mass(float_scale(request.filters.scale), clamped_logit(best), logit);
#endunroll
    let whole = f32(quad_add(u32(mass * 0x1p26f))) * 0x1p-26f;
    store_record(request.row, MASSES, octet, bitcast<u32>(whole));
}

fn survey_octet(request: Request, octet: u32, keys: Octet) -> Summary {
    let best = quad_max(octet_max(keys));
    store_record(request.row, MAXIMA, octet, best);
    var summary = Summary(best, 0u, u32(octet_has_nan(keys)) * SAW_NAN);
#if COUNTS_KEPT
#unroll i 8
    summary.count += u32(keys[i / 4u][i % 4u] > KEY_WORST_INFINITY);
#endunroll
#endif
    if (may_race(request)) {
        summary.lead = record_bound(request, octet, keys);
        if (may_test_top_p(request)) {
            record_mass(request, octet, keys, best);
        }
    }
    return summary;
}
