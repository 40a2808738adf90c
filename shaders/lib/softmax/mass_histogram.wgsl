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

// The masses in a near bin all end in the same zeros, which `unpack_bin_mass` puts back. So a token
// adds one word. Only top-k needs the counts.
fn bin_octet(row: Row, filters: Filters, best: MaxScore, keys: Octet) {
    var own_bins: array<u32, 8>;
    var masses: array<u32, 8>;
#unroll i 8
    let distance = near_distance(best, keys[i / 4u][i % 4u]);
    let mass = mass_mantissa(distance) >> (clamp(distance >> 24u, 16u, 47u) - 16u);
    own_bins[i] = min(distance >> DISTANCE_SHIFT, BINS - 1u);
    masses[i] = select(0u, mass, distance <= weighed_distance(filters));
#endunroll
#unroll i 8
    if (masses[i] != 0u) {
        add_mass_to_bin(own_bins[i], Wide(masses[i], 0u));
    }
#endunroll
    if (filters.top_k < row.length) {
#unroll i 8
        if (keys[i / 4u][i % 4u] > KEY_WORST_INFINITY) {
            atomicAdd(&bins[own_bins[i]], 1u);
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
