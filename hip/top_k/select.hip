// One workgroup a row finds candidates, orders the best k of them, and writes all k slots.
//
// They never grow past their capacity: see `select/workgroup_select`.

#include "../lib/select/nominees.h"
#include "../lib/select/output.h"
#include "../lib/select/rank.h"

// Leaves exactly the best k in the list's columns: in any order if that is allowed.
template <bool CHUNKED, u32 SPAN, bool ONE_ROUND> DEVICE void list_best(WorkgroupSelect& select) {
    Workgroup& group = select.group;
    const Row& row = select.row;
    const Candidates& list = select.list;
    EdgeSelect edge = {group, select.histogram, list, row, select.k};
    edge.start();
    if (select.any_order && row.length <= 8 * SPAN * group.threads) return edge.list_row<SPAN>();
    Items own;
    if (CHUNKED && select.args.constants.nominees != 0) {
        if (Nominees nominees = {select.args, row}; nominees.are_listed()) {
            KeyRange whole = nominees.load(group, own);
            if (uniform(whole.high != KEY_PADDING && edge.list_items(own, whole))) return;
        }
    }
    MinMax ends = {KEY_PADDING};
    u32 count = select.fill<CHUNKED, SPAN, ONE_ROUND>(ends);
    if (count <= select.k) return;
    if (!opaque_scalar(select.any_order)) return select.trim(ends.across(group), count);
    UNROLL(i, 8) {
        u32 entry = i * group.threads + group.thread;
        own.keys[i] = entry < count ? list.keys[entry] : KEY_PADDING;
        own.columns[i] = entry < count ? list.columns[entry] : NONE;
    }
    edge.list_items(own, ends.across(group));
}

template <
    bool CHUNKED, bool BY_COUNTING, bool PAGED, u32 SPAN = NATIVE_VALUE_SPAN,
    bool ONE_ROUND = false>
DEVICE void top_k_select(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Row row = open_range(args, group_y());
    u32 k = lesser(args.params.k, row.length);
    KEEP_ROLLED
    for (u32 slot = k + group.thread; slot < args.params.k; slot += group.threads) {
        write_entry<PAGED>(args, row, slot, NONE);
    }
    if (PAGED && k == 0 && group.thread == 0) write_status(args, row.index, false);
    if (k == 0) return;

    WorkgroupSelect select = {args, group, row, k, BY_COUNTING ? 1 : args.constants.any_order};
    const Candidates& list = select.list;
    u32 has_lost = 0;
    auto write = [&](u32 entry, u32 slot) {
        has_lost |= write_entry<PAGED>(PAGED ? reload(args) : args, row, slot, list.columns[entry]);
    };
    if constexpr (BY_COUNTING) {
        MinMax ends = {KEY_PADDING};
        u32 count = select.fill<CHUNKED, SPAN, ONE_ROUND>(ends);
        rank_candidates(select, count, ends, write);
    } else {
        list_best<CHUNKED, SPAN, ONE_ROUND>(select);
        barrier();
        if (args.constants.rank_by_sorting) {
            KEEP_ROLLED
            for (u32 slot = group.thread; slot < k; slot += group.threads) {
                list.keys[slot] = row.key(list.columns[slot]);
            }
            list.sort(group, k);
        }
        KEEP_ROLLED
        for (u32 slot = group.thread; slot < k; slot += group.threads) write(slot, slot);
    }
    if constexpr (PAGED) {
        has_lost = group.bitwise_or(has_lost);
        if (opaque_vector(group.thread) == 0) write_status(reload(args), group_y(), has_lost);
    }
}
