// One workgroup follows a row's front: the tokens that win the race against all those ranked ahead of
// them. Each is on its own shard's front too, so the shards' offers have them all.
//
// A shard's count is clamped to its room.

#import select/cutoff
#import sample/best_draw
#import shard/gathered

// The row's best key, and how many lie above −inf.
fn top_and_finite(all: Gathered, batch_row: u32) -> vec2<u32> {
    let at = sent_at(own_shard(), batch_row);
    let sent = vec2(gathered[at + SENT_TOP], gathered[at + SENT_FINITE]);
    let own = select(vec2(0u), sent, is_counted(all, at) & (thread < params.shards));
    return workgroup_max_and_add(own.x, own.y);
}

// The winner among the offers that a cutoff and min-p keep, as (key, token). With none, it is (0, NONE).
fn winning_offer(request: Request, all: Gathered, top: u32, cutoff: Cutoff) -> vec2<u32> {
    const ROOM = LONGEST_FRONT + 1u;
    let filters = request.filters;
    let entry = thread % ROOM;
    var best = Draw(0u);
    var best_key = 0u;
    for (var shard = thread / ROOM; shard < params.shards; shard += THREADS / ROOM) {
        let at = sent_at(shard, request.batch_row);
        let place = at + SENT_HEADER + 2u * min(entry, MOST_OFFERS - 1u);
        let own = vec2(gathered[place], gathered[place + 1u]);
        let is_offered = (entry < min(gathered[at + SENT_OFFERS], MOST_OFFERS)) & is_counted(all, at);
        let is_near = filter_distance(filters, score_of(filters.scale, top), own.x) <= kept_distance(filters);
        if (is_offered & is_near & keeps(cutoff, own.x, own.y)) {
            let draw = draw_token(request, top, own.x, own.y, noise_word(request.noise, own.y));
            best = better_draw(best, draw);
            best_key = select(best_key, own.x, best.y == draw.y);
        }
    }
    // It parts the loop from the uniform branches that follow, as in `samplers/range_draw`.
    workgroupBarrier();
    let winner = draw_with_score(best, workgroup_max(best.x));
    return vec2(workgroup_max(select(0u, best_key, best.y == winner.y)), ~winner.y);
}
