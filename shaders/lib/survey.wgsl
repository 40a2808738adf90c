// Counts and masses of tokens, binned in workgroup memory. Sums are integers, so their order
// does not matter, and a row's total is at most 2⁶⁰.

#import route
#import records
#import mass
#import bins

// The survey's bins divide the first 32 units of distance. The last takes all that is further.
const SURVEY_SHIFT = 29u - firstTrailingBit(BINS);

struct Weight {
    count: u32,
    mass: Wide,
}

var<workgroup> bin_mass_low: array<atomic<u32>, BINS>;
var<workgroup> bin_mass_high: array<atomic<u32>, BINS>;

fn add_to_bin(bin: u32, mass: Wide) {
    atomicAdd(&bins[bin], 1u);
    let low = atomicAdd(&bin_mass_low[bin], mass.x) + mass.x;
    let high = mass.y + u32(low < mass.x);
    if (high != 0u) {
        atomicAdd(&bin_mass_high[bin], high);
    }
}

// Reads a bin and leaves it clear.
fn take_bin(bin: u32) -> Weight {
    let low = atomicExchange(&bin_mass_low[bin], 0u);
    let high = atomicExchange(&bin_mass_high[bin], 0u);
    return Weight(atomicExchange(&bins[bin], 0u), Wide(low, high));
}

// Where min-p comes first, what it drops is no part of the survey.
fn survey_octet(keys: Octet, top: Wide) {
    let reach = select(0xFFFFFFFFu, request.min_p_reach, asks_for(FLAG_MIN_P_FIRST));
#unroll i 8
    let key = keys[i / 4u][i % 4u];
    if (key > KEY_WORST_INFINITY) {
        let distance = distance_below(top, score_of(request.filter_scale, key));
        if (distance <= reach) {
            add_to_bin(min(distance >> SURVEY_SHIFT, BINS - 1u), mass_at(distance));
        }
    }
#endunroll
}

// Whether the row's filters need a survey. Min-p needs only the best logit.
fn needs_survey() -> bool {
    return route == ROUTE_PREFIX && (asks_for(FLAG_TOP_P) || request.top_k < row.length);
}

// A long row's survey lies in scratch, as BINS counts, then low words of mass, then high words.
fn survey_word(part: u32, bin: u32) -> u32 {
    return row.scratch + params.bins_offset + part * BINS + bin;
}
