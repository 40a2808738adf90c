// One workgroup a row finds the best k through a shortlist, orders them, and writes all k slots.
//
// The list never grows past its capacity: see `shortlist.h`.

#include "lib/output.h"
#include "lib/shortlist.h"

template <bool RUNS> DEVICE void top_k_select(const Arguments& given) {
    Workgroup group(given.constants.threads);
    Row row = open_range(given, group_y());
    u32 k = lesser(given.params.k, row.length);
    KEEP_ROLLED
    for (u32 slot = k + group.thread; slot < given.params.k; slot += group.threads) {
        write_entry(given, row, slot, NONE);
    }
    if (k == 0) return;

    bool counts = given.constants.rank_by_counting;
    Shortlist shortlist = {given, group, row, k};
    u32 count = shortlist.fill<RUNS>(counts ? greater(k, COUNTING_MAX) : k);
    const List& list = shortlist.list;
    auto write = [&](u32 entry, u32 slot) { write_entry(given, row, slot, list.columns[entry]); };
    if (counts) return list.rank_by_counting(group, count, k, write);
    if (given.constants.rank_by_sorting) list.sort(group, k);
    KEEP_ROLLED
    for (u32 slot = group.thread; slot < k; slot += group.threads) write(slot, slot);
}
