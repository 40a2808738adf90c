// The second round starts here. One workgroup a row follows the whole row's front, and leaves it in
// scratch for `shard/weigh`. It clears the sums in its own record.
//
// Scratch has room for the longest front. The other bounds are those of `shard/front`.

#import shard/front
#import shard/parts
#import shard/probed
#import shard/route

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    // With a copy in each thread, NVIDIA's driver 580 gets the route wrong.
    if (thread == 0u) {
        opened = open_request(row);
    }
    workgroupBarrier();
    let request = opened;
    let all = open_gathered(request.slot, request.batch_row);
    let top = top_and_finite(all, request.batch_row).x;
    let probed = row.scratch + params.bins_offset;
    var count = 0u;
    let is_weighed = route_of(request.slot, params.columns) == ROUTE_WEIGHED;
    if (as_uniform(is_weighed & ((request.early_refusal | all.fault) == 0u))) {
        for (var cutoff = KEEP_ALL; count < LONGEST_FRONT; count++) {
            let winner = winning_offer(request, all, top, cutoff);
            if (as_uniform(winner.y == NONE)) {
                break;
            }
            if (thread < 2u) {
                scratch[probed + PROBED_TOKENS + 2u * count + thread] = select(winner.x, winner.y, thread == 1u);
            }
            cutoff = Cutoff(winner.x, winner.y);
        }
    }
    const_assert SUM_WORDS == THREADS;
    record[record_start(row.index) + sums_offset() + thread] = 0u;
    if (thread == 0u) {
        let flags = record_start(row.index) + SENT_FLAGS;
        record[flags] = record[flags] | SAYS_SUMS;
        scratch[probed + PROBED_COUNT] = count;
        scratch[probed + PROBED_TOP] = top;
        scratch[probed + PROBED_SCALE] = request.filters.scale.mantissa;
        scratch[probed + PROBED_SCALE + 1u] = request.filters.scale.shift;
        scratch[probed + PROBED_REACH] = weighed_distance(request.filters);
    }
}
