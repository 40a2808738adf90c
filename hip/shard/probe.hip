// The second round starts here. One workgroup a row follows the whole row's front, and leaves it in
// scratch for `shard/weigh`. It clears the sums in its own record.
//
// Scratch has room for the longest front. The other bounds are those of `shard/front`.

#include "../lib/shard/front.h"
#include "../lib/shard/parts.h"
#include "../lib/shard/probed.h"
#include "../lib/shard/route.h"

DEVICE void shard_probe(const Arguments& args) {
    Workgroup group(SAMPLER_THREADS);
    Request request(args);
    u32 route =
        parked(request.early_refusal() == 0 ? route_of(request, args.params.columns) : NONE);
    Gathered all = open_gathered(group, request);
    u32 top = parked(top_and_finite(group, args, all).pair.first), count = 0;
    Cutoff cutoff = Cutoff::keep_all();
    KEEP_ROLLED
    for (; uniform(all.fault == 0 && route == ROUTE_WEIGHED) && count < LONGEST_FRONT; count++) {
        Token winner = winning_offer(group, request.reopened(), all, top, cutoff);
        if (uniform(winner.column()) == NONE) break;
        if (group.thread == 0) probed_of(reload(args)).tokens[count] = winner;
        cutoff = {winner.key, winner.column()};
    }
    static_assert(SUM_WORDS == SAMPLER_THREADS);
    Request last = request.reopened();
    own_record(last.args)[sums_offset(last.args) + group.thread] = 0;
    if (group.thread != 0) return;
    own_record(last.args)[SENT_FLAGS] |= SAYS_SUMS;
    Probed& probed = probed_of(last.args);
    probed.count = count, probed.top = top;
    probed.scale = last.filter_scale(), probed.reach = last.weighed_distance();
}
