// One workgroup a row finds candidates, orders the best k of them, and writes all k slots.
//
// They never grow past their capacity: see `select/workgroup_select`.

#include "../lib/select/nominees.h"
#include "../lib/select/output.h"
#include "../lib/select/rank.h"

template <bool CHUNKED, u32 SPAN = NATIVE_VALUE_SPAN, bool ONE_ROUND = false>
DEVICE void top_k_select(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Row row = open_range(args, group_y());
    u32 k = lesser(args.params.k, row.length);
    KEEP_ROLLED
    for (u32 slot = k + group.thread; slot < args.params.k; slot += group.threads) {
        write_entry(args, row, slot, NONE);
    }
    if (k == 0) return;

    WorkgroupSelect select = {args, group, row, k, args.constants.any_order};
    const Candidates& list = select.list;
    auto write = [&](u32 entry, u32 slot) { write_entry(args, row, slot, list.columns[entry]); };
    MinMax ends = {KEY_PADDING};
    u32 count = 0;
    if (CHUNKED && args.constants.nominees != 0) {
        if (Nominees nominees = {args, row}; nominees.are_listed())
            count = nominees.collect(group, list, ends);
    }
    if (count == 0) count = select.fill<CHUNKED, SPAN, ONE_ROUND>(ends);
    if (args.constants.rank_by_counting) return rank_candidates(select, count, ends, write);
    if (count > k) select.trim(ends.across(group), count);
    barrier();
    if (args.constants.rank_by_sorting) list.sort(group, k);
    KEEP_ROLLED
    for (u32 slot = group.thread; slot < k; slot += group.threads) write(slot, slot);
}
