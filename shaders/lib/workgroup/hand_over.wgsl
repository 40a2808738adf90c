// A maximum over a row's workgroups, which the last of them gets, in place of a second dispatch.
// None waits for another, so any order of scheduling will do.
//
// A row has two tallies, which start at 0. Each workgroup raises the first to its own value, and
// adds to the second how far it rose, with a count of one in the low bits. Those rises sum to the
// maximum in any order. So the workgroup that completes the count has it, and clears both tallies.
// Two runs that share them also share their output, so they do not overlap.
//
// Vulkan's memory model gives a word's read-modify-writes one order across the device, and that is
// all that the sum needs: no other memory is handed over, so there is no fence. A clear could come
// before another workgroup's raise only if that raise's result had been added before it was read.
// On AMD's cards these atomics happen in L2, which the whole device shares, and a wave waits for a
// result before it uses it.

// One thread of each of at most 2^COUNT_BITS workgroups calls it, with a value that leaves room for
// those bits. It gives whether this is the last, and if so `value` is the maximum.
fn is_last_to_raise(row_index: u32, workgroups: u32, value: ptr<function, u64>) -> bool {
    let first = row_index * ROW_TALLIES;
    let earlier = atomicMax(&tallies[first], *value);
    let rise = max(*value, earlier) - earlier;
    let sum = atomicAdd(&tallies[first + 1u], (rise << COUNT_BITS) | 1lu);
    if (u32(sum) % (1u << COUNT_BITS) + 1u != workgroups) {
        return false;
    }
    atomicStore(&tallies[first], 0lu);
    atomicStore(&tallies[first + 1u], 0lu);
    *value = (sum >> COUNT_BITS) + rise;
    return true;
}
