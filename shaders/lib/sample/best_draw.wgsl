// Gumbel-max as a reduction: the token with the highest score plus noise, among some of a row's.

#import workgroup/reduce_scan
#import sample/request

// (score low, score high, ~token, count). The first three order draws, and are 0 for no token. The
// count adds the tokens kept, and SAW_NAN for each part that saw a NaN.
alias Draw = vec4<u32>;

// Above 2²⁰ kept tokens, with room for one from each of 1,024 threads.
const SAW_NAN = 0x200000u;

fn draw_token(request: Request, score: Wide, token: u32) -> Draw {
    let noise = select(gumbel(noise_word(request.noise, token)), 0u, request.greedy);
    return Draw(wide_add(score, Wide(noise, 0u)), ~token, 0u);
}

fn merge_draws(a: Draw, b: Draw) -> Draw {
    let b_leads = select(wide_less(a.xy, b.xy), a.z < b.z, all(a.xy == b.xy));
    return Draw(select(a.xyz, b.xyz, b_leads), a.w + b.w);
}

fn clamp_count(count: u32) -> u32 {
    return count % SAW_NAN + select(0u, SAW_NAN, count >= SAW_NAN);
}

// The result's count holds SAW_NAN at most once.
fn workgroup_best_draw(own: Draw) -> Draw {
    let high_and_count = workgroup_max_and_add(own.y, own.w);
    let high = high_and_count.x;
    let low = workgroup_max(select(0u, own.x, own.y == high));
    let token = workgroup_max(select(0u, own.z, all(own.xy == Wide(low, high))));
    return Draw(low, high, token, clamp_count(high_and_count.y));
}
