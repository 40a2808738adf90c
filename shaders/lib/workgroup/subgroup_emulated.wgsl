// Subgroup operations in workgroup memory, on subgroups of EMULATED_LANES lanes.

struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

var<workgroup> lane_values: array<u32, THREADS>;
var<workgroup> quad_sums: array<u32, THREADS / 4u>;

// Numbers the threads backwards, so that a kernel that leans on the local index fails.
fn enter(invocation: Invocation) {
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
