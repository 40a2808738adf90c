// Gumbel-max as a reduction: the token with the highest score plus noise, among some of a row's.

#import workgroup/reduce_scan
#import sample/request

// (score plus noise, ~token), which order draws and are 0 for no token. The score counts from
// OUT_OF_REACH below the row's best, which is always kept, so no token that far down can win.
alias Draw = vec2<u32>;

const OUT_OF_REACH = 64u << 24u;

fn draw_token(request: Request, top: u32, key: u32, token: u32, word: u32) -> Draw {
    let distance = distance_below(score_of(request.scale, top), score_of(request.scale, key));
    return Draw(gumbel(word) + OUT_OF_REACH - min(distance, OUT_OF_REACH), ~token);
}

fn better_draw(a: Draw, b: Draw) -> Draw {
    return select(a, b, wide_less(a.yx, b.yx));
}

// `best` is the highest score of all the threads' draws.
fn draw_with_score(own: Draw, best: u32) -> Draw {
    return Draw(best, workgroup_max(select(0u, own.y, own.x == best)));
}
