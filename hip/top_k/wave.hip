// One wave a row, for short rows. It holds the row in registers, and selects a bit at a time by
// ballots: first among its lanes' maxima, and among all its keys only if that leaves too many.
//
// The row has at most OCTETS octets a lane. A threshold lists at most WAVE_K entries, which is the
// room in the wave's list.

#include "../lib/select/output.h"
#include "../lib/workgroup/compact.h"

// A key that at least k keys reach, and either no more than k, or no higher key does.
template <class Count> DEVICE u32 select_by_bits(u32 k, Count count_reaching) {
    u32 bar = 0;
    KEEP_ROLLED
    for (u32 bit = FLOAT_SIGN; bit != 0; bit /= 2) {
        u32 count = count_reaching(bar | bit);
        if (count >= k) bar |= bit;
        if (count == k) break;
    }
    return bar;
}

// A threshold that passes from k to `enough` keys.
template <u32 OCTETS>
DEVICE Threshold threshold_in_wave(const Keys<OCTETS>& keys, u32 k, u32 enough) {
    auto count_keys = [&](u32 bar) {
        u32 own = 0;
        UNROLL(step, OCTETS)
            UNROLL(i, 8) own += keys.octet[step][i] >= bar;
        return wave_sum(own);
    };
    u32 top = keys.max();
    u32 bar = select_by_bits(k, [&](u32 bar) { return count_lanes(ballot(top >= bar)); });
    if (bar != KEY_PADDING && count_keys(bar) <= enough) return {bar - 1, 0};
    bar = select_by_bits(k, count_keys);
    return {bar, k - count_keys(bar + 1)};
}

template <u32 OCTETS, bool PAGED> DEVICE void top_k_wave(const Arguments& args) {
    constexpr u32 WAVES = STREAM_THREADS / WAVE;
    static LDS u64 lists[WAVES][WAVE_K];
    u32 lane = lane_index(), wave = uniform(thread_index() / WAVE);
    u32 index = group_y() * WAVES + wave;
    if (index >= args.params.part_rows) return;
    Row row = open_range(args, index);
    u32 k = lesser(args.params.k, row.length);
    KEEP_ROLLED
    for (u32 slot = k + lane; slot < args.params.k; slot += WAVE) {
        write_entry<PAGED>(args, row, slot, NONE);
    }
    if (PAGED && k == 0 && lane == 0) write_status(args, index, false);
    if (k == 0) return;

    bool ranks = args.constants.rank_by_counting;
    Keys<OCTETS> keys = row.load(wave_octets<OCTETS>(0));
    Threshold threshold = threshold_in_wave(keys, k, ranks ? WAVE_K : k);
    Flags flags = flag_keys(keys, threshold);
    u32 through = wave_inclusive_sum(flags.packed_counts());
    Counts before = Counts{}.plus(through - flags.packed_counts());
    u32 count = Counts{}.plus(broadcast(through, WAVE - 1)).selected(threshold);
    // An entry is its key and its inverted column, so no two are equal.
    u64* list = lists[wave];
    u32 slot = before.selected(threshold);
    for (u32 bits = flags.selected(threshold, before); bits != 0; bits &= bits - 1) {
        u32 column = 8 * OCTETS * lane + lowest_bit(bits);
        list[slot++] = u64(row.key(column)) << 32 | ~column;
    }
    wave_barrier();

    bool has_lost = false;
    KEEP_ROLLED
    for (u32 entry = lane; entry < count; entry += WAVE) {
        u64 own = list[entry];
        u32 rank = ranks ? 0 : entry;
        if (ranks)
            for (u32 other = 0; other < count; other++) rank += list[other] > own;
        if (rank < k) has_lost |= write_entry<PAGED>(args, row, rank, ~u32(own));
    }
    if constexpr (PAGED) {
        has_lost = ballot(has_lost) != 0;
        if (lane == 0) write_status(args, index, has_lost);
    }
}
