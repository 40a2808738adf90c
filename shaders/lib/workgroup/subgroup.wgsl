// Every subgroup operation that the kernels use. Call them in workgroup-uniform control flow.
//
// `thread` numbers invocations subgroup by subgroup, since Vulkan promises no relation between
// lanes and `local_invocation_index`. A quad is four threads from a multiple of four.

#import workgroup/uniform

#if PORTABLE
// Marks a condition that every thread finds the same. For Vulkan, composing takes the mark away.
fn as_uniform(condition: bool) -> bool {
    return uniform_word(thread == 0u, u32(condition)) != 0u;
}
#endif

// The builtins, which `read_builtins` sets.
var<private> thread: u32;
var<private> lane: u32;
var<private> lanes: u32;
var<private> subgroup: u32;
var<private> subgroups: u32;

// The sum of the values of earlier threads, and of all.
struct Scan {
    before: u32,
    total: u32,
}

#if EMULATED_LANES
// Subgroup operations in workgroup memory, on subgroups of EMULATED_LANES lanes.

struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

var<workgroup> lane_values: array<u32, THREADS>;
var<workgroup> quad_sums: array<u32, THREADS / 4u>;

// Numbers the threads backwards, so that a kernel that leans on the local index fails.
fn read_builtins(invocation: Invocation) {
    thread = THREADS - 1u - invocation.local;
    lanes = EMULATED_LANES;
    subgroups = THREADS / EMULATED_LANES;
    lane = thread % EMULATED_LANES;
    subgroup = thread / EMULATED_LANES;
}

// The values of this thread's quad. It also leaves every quad's sum in `quad_sums`. Each array is
// rewritten only after the barrier that follows its readers.
fn share_in_quads(value: u32) -> vec4<u32> {
    lane_values[thread] = value;
    workgroupBarrier();
    let first = thread & ~3u;
    var quad: vec4<u32>;
#unroll i 4
    quad[i] = lane_values[first + i];
#endunroll
    if (thread == first) {
        quad_sums[thread / 4u] = dot(quad, vec4(1u));
    }
    workgroupBarrier();
    return quad;
}

fn subgroup_scan(value: u32) -> Scan {
    let earlier_in_quad = vec4<u32>(vec4(0u, 1u, 2u, 3u) < vec4(thread % 4u));
    var scan = Scan(dot(share_in_quads(value), earlier_in_quad), 0u);
    for (var quad = 0u; quad < EMULATED_LANES / 4u; quad++) {
        let sum = quad_sums[subgroup * (EMULATED_LANES / 4u) + quad];
        scan.before += select(0u, sum, quad < lane / 4u);
        scan.total += sum;
    }
    return scan;
}

fn quad_max(value: u32) -> u32 {
    let quad = share_in_quads(value);
    return max(max(quad.x, quad.y), max(quad.z, quad.w));
}

fn quad_add(value: u32) -> u32 {
    return dot(share_in_quads(value), vec4(1u));
}
#else
// Subgroup operations on the device's own subgroups, of 4 to 128 lanes.
//
// They are shuffles alone. NVIDIA's driver 580 can miscompile `subgroupAdd` in a loop, by guarding
// the reduction with the wrong predicate, and its `subgroupInclusiveAdd` is twice as slow as this.

#if PORTABLE
struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

var<workgroup> threads_numbered: atomic<u32>;

// Subgroups count their own lanes and draw their numbers. Not every browser has the builtins for
// those, and for Direct3D naga only guesses them.
fn read_builtins(invocation: Invocation) {
    if (invocation.local == 0u) {
        atomicStore(&threads_numbered, 0u);
    }
    workgroupBarrier();
    lanes = subgroupAdd(1u);
    lane = subgroupExclusiveAdd(1u);
    var first = 0u;
    if (lane == 0u) {
        first = atomicAdd(&threads_numbered, lanes);
    }
    thread = subgroupBroadcastFirst(first) + lane;
    subgroup = thread / lanes;
    subgroups = THREADS / lanes;
}
#else
struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

// THREADS is a power of two no smaller than a subgroup. The width comes from the count, as
// `subgroup_size` may be larger than the lanes that a pipeline runs with.
fn read_builtins(invocation: Invocation) {
    subgroups = invocation.subgroups;
    subgroup = invocation.subgroup;
    lanes = THREADS >> firstTrailingBit(subgroups);
    lane = invocation.lane;
    thread = subgroup * lanes + lane;
}
#endif

fn subgroup_scan(value: u32) -> Scan {
    var through = value;
#unroll step MOST_LANE_BITS
    const gap = 1u << step;
#if PORTABLE
    through += select(0u, subgroupShuffle(through, (lane - gap) & (lanes - 1u)), lane >= gap);
#else
    if (gap < lanes) {
        through += select(0u, subgroupShuffleUp(through, gap), lane >= gap);
    }
#endif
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
#endif
