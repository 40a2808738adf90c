// One workgroup a row finds the best k through a shortlist, orders them, and writes all k slots.
//
// The list never grows past its capacity: see `shortlist.h`.

#include "lib/output.h"
#include "lib/shortlist.h"

template <bool RUNS, u32 SPAN = VALUE_SPAN, bool ONE_ROUND = false>
DEVICE void top_k_select(const Arguments& given) {
    Workgroup group(given.constants.threads);
    Row row = open_range(given, group_y());
    u32 k = lesser(given.params.k, row.length);
    KEEP_ROLLED
    for (u32 slot = k + group.thread; slot < given.params.k; slot += group.threads) {
        write_entry(given, row, slot, NONE);
    }
    if (k == 0) return;

    Shortlist shortlist = {given, group, row, k, given.constants.rank_by_counting};
    const List& list = shortlist.list;
    auto write = [&](u32 entry, u32 slot) { write_entry(given, row, slot, list.columns[entry]); };
    Ends ends = {KEY_PADDING};
    u32 count = shortlist.fill<RUNS, true, SPAN, ONE_ROUND>(ends);
    if (given.constants.rank_by_counting) return shortlist.rank(count, ends, write);
    if (count > k) shortlist.trim(ends.across(group), count);
    barrier();
    if (given.constants.rank_by_sorting) list.sort(group, k);
    KEEP_ROLLED
    for (u32 slot = group.thread; slot < k; slot += group.threads) write(slot, slot);
}
