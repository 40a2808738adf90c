// Counts and masses of tokens, binned in workgroup memory. Sums are integers, so their order
// does not matter, and a row's total is at most 2⁶⁰.

#import load/row
#import select/radix_select
#import softmax/filters

// A row's histogram divides the first 32 units of distance. Its last bin takes all that is further.
const DISTANCE_SHIFT = 29u - firstTrailingBit(BINS);

struct Totals {
    count: u32,
    mass: Wide,
}

var<workgroup> bin_mass_low: array<atomic<u32>, BINS>;
var<workgroup> bin_mass_high: array<atomic<u32>, BINS>;

fn add_mass_to_bin(bin: u32, mass: Wide) {
    let low = atomicAdd(&bin_mass_low[bin], mass.x) + mass.x;
    let high = mass.y + u32(low < mass.x);
    if (high != 0u) {
        atomicAdd(&bin_mass_high[bin], high);
    }
}

fn read_bin(bin: u32) -> Totals {
    let mass = Wide(atomicLoad(&bin_mass_low[bin]), atomicLoad(&bin_mass_high[bin]));
    return Totals(atomicLoad(&bins[bin]), mass);
}

fn clear_bin(bin: u32) {
    atomicStore(&bins[bin], 0u);
    atomicStore(&bin_mass_low[bin], 0u);
    atomicStore(&bin_mass_high[bin], 0u);
}

// A token's (bin, mass). The masses in a near bin all end in the same zeros, which `unpack_bin_mass`
// puts back. So a token adds one word.
fn binned(filters: Filters, best: MaxScore, key: u32) -> vec2<u32> {
    let distance = near_distance(best, key);
    let mass = mass_mantissa(distance) >> (clamp(distance >> 24u, 16u, 47u) - 16u);
    let weighs = distance <= weighed_distance(filters);
    return vec2(min(distance >> DISTANCE_SHIFT, BINS - 1u), select(0u, mass, weighs));
}

// For a key above −inf.
fn bin_key(filters: Filters, best: MaxScore, key: u32) {
    let own = binned(filters, best, key);
    add_mass_to_bin(own.x, Wide(own.y, 0u));
    atomicAdd(&bins[own.x], 1u);
}

// Only top-k needs the counts.
fn bin_octet(row: Row, filters: Filters, best: MaxScore, keys: Octet) {
    var own: array<vec2<u32>, 8>;
#unroll i 8
    own[i] = binned(filters, best, keys[i / 4u][i % 4u]);
#endunroll
#unroll i 8
    if (own[i].y != 0u) {
        add_mass_to_bin(own[i].x, Wide(own[i].y, 0u));
    }
#endunroll
    if (filters.top_k < row.length) {
#unroll i 8
        if (keys[i / 4u][i % 4u] > KEY_WORST_INFINITY) {
            atomicAdd(&bins[own[i].x], 1u);
        }
#endunroll
    }
}

fn unpack_bin_mass(bin: u32, sum: Wide) -> Wide {
    let widened = Wide(sum.x << 16u, (sum.y << 16u) | (sum.x >> 16u));
    return wide_shift_right(widened, min(bin >> (24u - DISTANCE_SHIFT), 16u));
}

// A long row's histogram lies in scratch, as BINS counts, then two pieces of each sum of mass.
fn histogram_at(row: Row, part: u32, bin: u32) -> u32 {
    return row.scratch + params.bins_offset + part * BINS + bin;
}
