// Subgroup operations on the device's own subgroups, of 4 to 128 lanes.
//
// They are shuffles alone. NVIDIA's driver 580 can miscompile `subgroupAdd` in a loop, by guarding
// the reduction with the wrong predicate, and its `subgroupInclusiveAdd` is twice as slow as this.

struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

// THREADS is a power of two no smaller than a subgroup. The width comes from the count, as
// `subgroup_size` may be larger than the lanes that a pipeline runs with.
fn enter(invocation: Invocation) {
    subgroups = invocation.subgroups;
    subgroup = invocation.subgroup;
    lanes = THREADS >> firstTrailingBit(subgroups);
    lane = invocation.lane;
    thread = subgroup * lanes + lane;
}

fn subgroup_scan(value: u32) -> Scan {
    var through = value;
#unroll step MOST_LANE_BITS
    const gap = 1u << step;
    if (gap < lanes) {
        through += select(0u, subgroupShuffleUp(through, gap), lane >= gap);
    }
#endunroll
    return Scan(through - value, subgroupShuffle(through, lanes - 1u));
}

fn quad_max(value: u32) -> u32 {
    let pair = max(value, subgroupShuffleXor(value, 1u));
    return max(pair, subgroupShuffleXor(pair, 2u));
}

fn quad_add(value: u32) -> u32 {
    let pair = value + subgroupShuffleXor(value, 1u);
    return pair + subgroupShuffleXor(pair, 2u);
}
