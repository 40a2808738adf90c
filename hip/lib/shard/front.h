// One workgroup follows a row's front: the tokens that win the race against all those ranked ahead
// of them. Each is on its own shard's front too, so the shards' offers have them all.
//
// A shard's count is clamped to its room.
#pragma once

#include "../sample/best_draw.h"
#include "../select/best_tokens.h"
#include "gathered.h"

// The row's best key, and how many lie above −inf.
DEVICE CountedPair top_and_finite(Workgroup& group, const Arguments& args, Gathered all) {
    const u32* sent = sent_by(args, own_shard(args));
    CountedPair own = {{sent[SENT_TOP]}, sent[SENT_FINITE]};
    bool counts = all.counts(sent) & (group.thread < args.params.shards);
    return group.max(counts ? own : CountedPair{});
}

// The winner among the offers that a cutoff and min-p keep. With none, its column is NONE.
DEVICE Token winning_offer(
    Workgroup& group, const Request& request, Gathered all, u32 top, Cutoff cutoff) {
    constexpr u32 ROOM = LONGEST_FRONT + 1;
    const Params& params = request.args.params;
    u32 most = request.args.constants.most_offers, entry = group.thread % ROOM, best_key = 0;
    Draw best = 0;
    KEEP_ROLLED
    for (u32 shard = group.thread / ROOM; shard < params.shards; shard += SAMPLER_THREADS / ROOM) {
        const u32* sent = sent_by(request.args, shard);
        const u32* own = sent + (SENT_HEADER + 2 * lesser(entry, most - 1));
        u32 key = own[0], token = own[1];
        bool is_offered = (entry < lesser(sent[SENT_OFFERS], most)) & all.counts(sent);
        bool is_near =
            MaxScore{request.filter_scale(), top}.distance(key) <= request.kept_distance();
        if (!(is_offered & is_near & cutoff.keeps(key, token))) continue;
        Draw draw = draw_token({request.scale(), top}, key, token, request.noise().word(token));
        if (draw > best) best = draw, best_key = key;
    }
    Draw winner = group.max(best);
    return {u32(winner), group.max(best == winner ? best_key : 0)};
}
