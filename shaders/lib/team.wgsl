// Float sums that the TEAM threads of a team share. Each member holds four sums for each of TILE
// tokens. They meet in workgroup memory, in an order that depends on TEAM alone: not on the tile,
// the team's place or the device's subgroups.

#import params

const TEAMS = THREADS / TEAM;
// One spare cell keeps neighbouring teams in different banks.
const TEAM_CELLS = TEAM / 2u + 1u;

// Kernels stage their inputs here until they call `team_totals`.
var<workgroup> staged: array<vec4<f32>, STAGED>;
var<private> sums: array<vec4<f32>, TILE>;

// `sum + matrix × x`, in one fixed order.
fn add_product(sum: vec4<f32>, matrix: mat4x4<f32>, x: vec4<f32>) -> vec4<f32> {
    let first_two = fma(matrix[1], x.yyyy, fma(matrix[0], x.xxxx, sum));
    return fma(matrix[3], x.wwww, fma(matrix[2], x.zzzz, first_two));
}

// Thread `token × TEAMS + team` gets that team's totals for that token. All threads call it.
fn team_totals(thread: u32, team: u32, member: u32) -> vec4<f32> {
    let cell = team * TEAM_CELLS + member % (TEAM / 2u);
    workgroupBarrier();
    if (member >= TEAM / 2u) {
#unroll token TILE
        // Adding a zero that it cannot see frees the compiler to keep the sums in any registers.
        staged[token * TEAMS * TEAM_CELLS + cell] = sums[token] + bitcast<f32>(params.zero);
#endunroll
    }
    workgroupBarrier();
    if (member < TEAM / 2u) {
#unroll token TILE
        staged[token * TEAMS * TEAM_CELLS + cell] += sums[token];
#endunroll
    }
    workgroupBarrier();
    var totals = vec4(0.0);
    if (thread < TILE * TEAMS) {
#unroll i HALF_TEAM
        totals += staged[thread * TEAM_CELLS + i];
#endunroll
    }
    return totals;
}
