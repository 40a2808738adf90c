// Counts and masses of tokens, binned in workgroup memory. Sums are integers, so their order
// does not matter, and a row's total is at most 2⁶⁰.

#import sample/route
#import sample/partials
#import softmax/mass
#import softmax/ruler
#import select/bins

// The survey's bins divide the first 32 units of distance. The last takes all that is further.
const SURVEY_SHIFT = 29u - firstTrailingBit(BINS);

struct Weight {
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

fn read_bin(bin: u32) -> Weight {
    let mass = Wide(atomicLoad(&bin_mass_low[bin]), atomicLoad(&bin_mass_high[bin]));
    return Weight(atomicLoad(&bins[bin]), mass);
}

fn clear_bin(bin: u32) {
    atomicStore(&bins[bin], 0u);
    atomicStore(&bin_mass_low[bin], 0u);
    atomicStore(&bin_mass_high[bin], 0u);
}

// Where min-p comes first, what it drops weighs nothing.
fn weighed_reach() -> u32 {
    return min(WEIGHED_REACH, select(NONE, request.min_p_reach, asks_for(FLAG_MIN_P_FIRST)));
}

// The masses in a near bin all end in the same zeros, which `survey_mass` puts back. So a token
// adds one word. Only top-k needs the counts.
fn survey_octet(keys: Octet, ruler: Ruler) {
    var own_bins: array<u32, 8>;
#unroll i 8
    let distance = near_distance(ruler, keys[i / 4u][i % 4u]);
    own_bins[i] = min(distance >> SURVEY_SHIFT, BINS - 1u);
    if (distance <= weighed_reach()) {
        let mass = mass_mantissa(distance) >> (max(distance >> 24u, 16u) - 16u);
        add_mass_to_bin(own_bins[i], Wide(mass, 0u));
    }
#endunroll
    if (request.top_k < row.length) {
#unroll i 8
        if (keys[i / 4u][i % 4u] > KEY_WORST_INFINITY) {
            atomicAdd(&bins[own_bins[i]], 1u);
        }
#endunroll
    }
}

fn survey_mass(bin: u32, sum: Wide) -> Wide {
    let widened = Wide(sum.x << 16u, (sum.y << 16u) | (sum.x >> 16u));
    return wide_shift_right(widened, min(bin >> (24u - SURVEY_SHIFT), 16u));
}

// Whether the row's filters need a survey. Min-p needs only the best logit.
fn needs_survey() -> bool {
    return route == ROUTE_PREFIX && (asks_for(FLAG_TOP_P) || request.top_k < row.length);
}

// A long row's survey lies in scratch, as BINS counts, then two pieces of each sum of mass.
fn survey_word(part: u32, bin: u32) -> u32 {
    return row.scratch + params.bins_offset + part * BINS + bin;
}
