// Float sums that the WARP_LANES threads of a logical warp share. Each lane holds four sums for
// each of TOKEN_TILE tokens. They meet in workgroup memory, in an order that depends on WARP_LANES
// alone: not on the tile, the warp's place or the device's subgroups.

const WARPS = THREADS / WARP_LANES;
// One spare cell keeps neighbouring warps in different banks.
const WARP_CELLS = WARP_LANES / 2u + 1u;

// Kernels stage their inputs here until they call `warp_sums`.
var<workgroup> staged: array<vec4<f32>, STAGED>;

alias Sums = array<vec4<f32>, TOKEN_TILE>;

// `sum + matrix × x`, in one fixed order.
fn add_product(sum: vec4<f32>, matrix: mat4x4<f32>, x: vec4<f32>) -> vec4<f32> {
    let first_two = fma(matrix[1], x.yyyy, fma(matrix[0], x.xxxx, sum));
    return fma(matrix[3], x.wwww, fma(matrix[2], x.zzzz, first_two));
}

// Thread `token × WARPS + warp` gets that warp's totals for that token. All threads call it.
fn warp_sums(sums: Sums, thread: u32, warp: u32, lane: u32) -> vec4<f32> {
    let cell = warp * WARP_CELLS + lane % (WARP_LANES / 2u);
    workgroupBarrier();
    if (lane >= WARP_LANES / 2u) {
#unroll token TOKEN_TILE
        // Adding a zero that it cannot see frees the compiler to keep the sums in any registers.
        staged[token * WARPS * WARP_CELLS + cell] = sums[token] + bitcast<f32>(params.zero);
#endunroll
    }
    workgroupBarrier();
    if (lane < WARP_LANES / 2u) {
#unroll token TOKEN_TILE
        staged[token * WARPS * WARP_CELLS + cell] += sums[token];
#endunroll
    }
    workgroupBarrier();
    var totals = vec4(0.0);
    if (thread < TOKEN_TILE * WARPS) {
#unroll i HALF_WARP
        totals += staged[thread * WARP_CELLS + i];
#endunroll
    }
    return totals;
}
