// The standing of a race among some of a row's tokens.

#import sample/request
#import workgroup/reduce_scan

// (score low, score high, ~token, tally). The first three order standings, and are 0 while no
// token has run. The tally adds the tokens kept, and NAN_TALLY for each part that saw a NaN.
alias Standing = vec4<u32>;

// Above 2²⁰ kept tokens, with room for one from each of 1,024 threads.
const NAN_TALLY = 0x200000u;

fn run_token(score: Wide, token: u32) -> Standing {
    let luck = select(gumbel(noise_word(request.noise, token)), 0u, request.greedy);
    return Standing(wide_add(score, Wide(luck, 0u)), ~token, 0u);
}

fn merge_standings(a: Standing, b: Standing) -> Standing {
    let b_leads = select(wide_less(a.xy, b.xy), a.z < b.z, all(a.xy == b.xy));
    return Standing(select(a.xyz, b.xyz, b_leads), a.w + b.w);
}

fn clamp_tally(tally: u32) -> u32 {
    return tally % NAN_TALLY + select(0u, NAN_TALLY, tally >= NAN_TALLY);
}

// The result's tally holds NAN_TALLY at most once.
fn workgroup_standing(own: Standing) -> Standing {
    let high_and_tally = workgroup_max_and_add(own.y, own.w);
    let high = high_and_tally.x;
    let low = workgroup_max(select(0u, own.x, own.y == high));
    let token = workgroup_max(select(0u, own.z, all(own.xy == Wide(low, high))));
    return Standing(low, high, token, clamp_tally(high_and_tally.y));
}
