// Counts and weighs a tile of a shard, by how many of the front's tokens each token is ahead of.
// The sums are exact integers, so their order does not matter.
//
// A row that `shard/probe` refused has no front, and is not read. A record's sum is of pieces under
// 2²¹, from the 768 tiles that the shards can have.

#include "../lib/load/row.h"
#include "../lib/shard/parts.h"
#include "../lib/shard/probed.h"
#include "../lib/softmax/mass.h"
#include "../lib/workgroup/reduce_scan.h"

DEVICE void shard_weigh(const Arguments& args) {
    static LDS Token front[LONGEST_FRONT + 1];
    static LDS u32 counts[LONGEST_FRONT + 1];
    static LDS u64 masses[LONGEST_FRONT + 1];
    const Params& params = args.params;
    const Probed& probed = probed_of(args);
    u32 thread = thread_index(), count = lesser(load_uniform(&probed.count), LONGEST_FRONT);
    if (count == 0) return;
    Row row = open_columns(args, group_y(), 0, params.columns);
    row.adjustments =
        open_adjustments(args, mask_of(args, params.first_row + group_y()), row.scratch);
    u32 octet = group_x() * STREAM_THREADS + thread;
    Keys<1> keys = row.load_octet(octet);
    if (thread <= LONGEST_FRONT) {
        // No token is ahead of the one that follows the last.
        front[thread] = thread < count ? probed.tokens[thread] : Token{NONE, KEY_MAX};
        counts[thread] = 0, masses[thread] = 0;
    }
    barrier();

    MaxScore max_score = {load_uniform(&probed.scale), load_uniform(&probed.top)};
    // Most tokens are behind the whole front.
    u32 reach = load_uniform(&probed.reach), behind = 0;
    u64 mass_behind = 0;
    UNROLL(i, 8) {
        Token own = {~(params.token_base + 8 * octet + i), keys.octet[0][i]};
        if (own.key <= KEY_WORST_INFINITY) continue;
        u32 distance = max_score.distance(own.key), passed = 0;
        u64 mass = distance <= reach ? mass_at(distance) : 0;
        KEEP_ROLLED
        while (own.order() > front[passed].order()) passed++;
        if (passed == 0) {
            behind++, mass_behind += mass;
        } else {
            lds_add(counts + passed, 1u), lds_add(masses + passed, mass);
        }
    }
    behind = wave_sum(behind), mass_behind = wave_sum(mass_behind);
    if (lane_index() == 0) lds_add(counts, behind), lds_add(masses, mass_behind);
    barrier();

    u32 piece = u32(masses[thread / 4] >> 21 * ((thread + 3) % 4 % 3)) & 0x1FFFFF;
    u32 word = thread % 4 == 0 ? counts[thread / 4] : piece;
    u32 place = group_y() * params.record_words + sums_offset(args) + thread;
    if (word != 0) global_add(args.record + place, word);
}
