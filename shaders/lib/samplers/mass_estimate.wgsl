// A row's mass as floats give it, from a record of each chunk that the survey left. One workgroup
// would take far longer to weigh the row exactly. The bounds are those of `select/records`.

#import sample/survey

// In units of distance: twice the error of a float sum and an exact one, as `softmax/nucleus` has
// them.
const ESTIMATE_ERROR = 1024u;

fn estimates_mass(request: Request) -> bool {
    return is_ranged(request) & !request.greedy & (extra(request.slot, EXTRA_MIROSTAT) == 2u);
}

#if SCRATCH_QUADS
// For a row that floats serve.
fn estimate_mass(row: Row, scale: Scale, top: u32) -> Wide {
    var sum = 0.0;
    for (var first = 0u; first < record_quads(row); first += ROUND_QUADS) {
        let maxima = load_record_round(row, MAXIMA, first);
        let masses = load_record_round(row, MASSES, first);
        var round_sum = 0.0;
#unroll step RECORD_SPAN
#unroll i 4
        let best = float_mass(float_scale(scale), clamped_logit(top), clamped_logit(maxima[step][i]));
        round_sum += best * bitcast<f32>(masses[step][i]);
#endunroll
#endunroll
        sum += round_sum;
    }
    return mass_of_float(workgroup_add_floats(vec3(sum, 0.0, 0.0)).x);
}
#else
fn record_mass(request: Request, octet: u32, numbers: Numbers) {
    let mass = chunk_mass(request.scale, numbers, quad_max(best_key(numbers)));
    if (thread % CHUNK_OCTETS == 0u) {
        store_record(request.row, MASSES, octet, bitcast<u32>(mass));
    }
}
#endif
