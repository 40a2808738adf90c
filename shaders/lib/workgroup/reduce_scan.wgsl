// Reductions and a scan over the workgroup. Each holds one barrier, and gives its result to every
// thread. Call them in workgroup-uniform control flow, after `start_workgroup`.
//
// They meet in atomics on workgroup memory, which drivers first combine within a subgroup. Calls
// take turns among three sets of cells: one is in use, one is still being read, one is cleared.

#import workgroup/subgroup

// The most words that one call reduces.
const MOST_WORDS = 6u;
// Or one for each subgroup, which has at least four lanes.
const SET_CELLS = max(THREADS / max(EMULATED_LANES, 4u), MOST_WORDS);

var<workgroup> cells: array<atomic<u32>, 3u * SET_CELLS>;
// The set in use. It is the state of `cells`, so no caller sees it.
var<private> cell_set: u32;

fn start_workgroup() {
    cell_set = 2u * SET_CELLS;
    next_cell_set();
}

// Waits for every thread's part, and returns the first cell of the set that holds the results.
fn next_cell_set() -> u32 {
    let finished = cell_set;
    cell_set = select(finished + SET_CELLS, 0u, finished == 2u * SET_CELLS);
    if (thread < max(subgroups, MOST_WORDS)) {
        atomicStore(&cells[cell_set + thread], 0u);
    }
    workgroupBarrier();
    return finished;
}

fn finish_pair() -> vec2<u32> {
    let first = next_cell_set();
    return vec2(atomicLoad(&cells[first]), atomicLoad(&cells[first + 1u]));
}

fn workgroup_max(value: u32) -> u32 {
    atomicMax(&cells[cell_set], value);
    return atomicLoad(&cells[next_cell_set()]);
}

// Gives this thread the first of `count` numbers that no other has, with no barrier.
fn claim(count: u32) -> u32 {
    return atomicAdd(&cells[cell_set], count);
}

// How many were claimed. No other reduction may come between the claims and this.
fn finish_claims() -> u32 {
    return atomicLoad(&cells[next_cell_set()]);
}

fn workgroup_add(value: u32) -> u32 {
    atomicAdd(&cells[cell_set], value);
    return atomicLoad(&cells[next_cell_set()]);
}

fn workgroup_or(value: u32) -> u32 {
    atomicOr(&cells[cell_set], value);
    return atomicLoad(&cells[next_cell_set()]);
}

fn workgroup_max_pair(values: vec2<u32>) -> vec2<u32> {
    atomicMax(&cells[cell_set], values.x);
    atomicMax(&cells[cell_set + 1u], values.y);
    return finish_pair();
}

fn workgroup_max_and_add(largest: u32, summed: u32) -> vec2<u32> {
    atomicMax(&cells[cell_set], largest);
    atomicAdd(&cells[cell_set + 1u], summed);
    return finish_pair();
}

fn workgroup_max_pair_and_add(largest: vec2<u32>, summed: u32) -> vec3<u32> {
    let sum = cell_set + 2u;
    atomicAdd(&cells[sum], summed);
    let pair = workgroup_max_pair(largest);
    return vec3(pair, atomicLoad(&cells[sum]));
}

fn workgroup_add_six(values: array<vec3<u32>, 2>) -> array<vec3<u32>, 2> {
#unroll i 6
    atomicAdd(&cells[cell_set + i], values[i / 3u][i % 3u]);
#endunroll
    let first = next_cell_set();
    var sums: array<vec3<u32>, 2>;
#unroll i 6
    sums[i / 3u][i % 3u] = atomicLoad(&cells[first + i]);
#endunroll
    return sums;
}

// For 256 threads, and sums from 0 to 2²¹. They are added as integers with 34 fraction bits, so
// their order does not matter.
fn workgroup_add_floats(values: vec3<f32>) -> vec3<f32> {
    let scaled = values * 0x1p10f;
    let sums = workgroup_add_six(array(vec3<u32>(scaled), vec3<u32>(fract(scaled) * 0x1p24f)));
    return (vec3<f32>(sums[0]) + vec3<f32>(sums[1]) * 0x1p-24f) * 0x1p-10f;
}

// Each subgroup adds its total to the cells of the later ones. Nothing comes before the first, so
// its cell takes the grand total.
fn workgroup_scan(value: u32) -> Scan {
    let own = subgroup_scan(value);
    for (var first = 0u; first < subgroups; first += lanes) {
        let other = first + lane;
        if ((other - 1u >= subgroup) & (other < subgroups)) {
            atomicAdd(&cells[cell_set + other], own.total);
        }
    }
    let sums = next_cell_set();
    let earlier = select(atomicLoad(&cells[sums + subgroup]), 0u, subgroup == 0u);
    return Scan(earlier + own.before, atomicLoad(&cells[sums]));
}
