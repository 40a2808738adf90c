// The moments of a row's finite logits, which are exact on the grid of 22 bits that they are
// rounded to.
//
// The survey takes each tile's on the grid that real logits have. A tile's records have room for
// them.

#import select/records
#import softmax/wide_sums
#import sample/slot

// The exponents of the largest logit that share a grid.
const LEAST_USUAL_EXPONENT = 127;
const USUAL_GRID = 133;
const GRID_ZERO = 0x200000u;
// The count lies above the sum, in its high word.
const COUNT_SHIFT = 10u;

struct Moments {
    sum: Wide,
    squares: Wide,
    // The bits of the largest magnitude.
    largest: u32,
}

fn has_top_n_sigma(slot: Slot) -> bool {
    return is_positive_and_finite(extra(slot, EXTRA_TOP_N_SIGMA));
}

fn add_moments(a: Moments, b: Moments) -> Moments {
    return Moments(wide_add(a.sum, b.sum), wide_add(a.squares, b.squares), max(a.largest, b.largest));
}

fn octet_moments(keys: Octet, grid: i32) -> Moments {
    var own = Moments();
#unroll i 8
    let key = keys[i / 4u][i % 4u];
    let magnitude = key_magnitude(key);
    if (magnitude < FLOAT_INFINITY) {
        let logit = unpack(magnitude);
        let halves = logit.mantissa >> u32(clamp(2 + grid - logit.exponent, 0, 31));
        let size = min((halves + 1u) / 2u, GRID_ZERO - 1u);
        let place = select(GRID_ZERO + size, GRID_ZERO - size, key < SIGN_BIT);
        own = add_moments(own,
            Moments(Wide(place, 1u << COUNT_SHIFT), wide_multiply(place, place), magnitude));
    }
#endunroll
    return own;
}

fn workgroup_moments(own: Moments) -> Moments {
    let sums = workgroup_add_wides(own.sum, own.squares);
    return Moments(sums[0], sums[1], workgroup_max(own.largest));
}

fn moments_at(row: Row, tile: u32) -> u32 {
    return records_at(row, MOMENTS) + tile * (TILE_VALUES / 32u);
}

#if OCTETS
fn record_moments(row: Row, tile: u32, keys: Octet) {
    const_assert OCTETS == 1u;
    let all = workgroup_moments(octet_moments(keys, USUAL_GRID));
    if (thread == 0u) {
        let words = vec4(all.sum, all.squares);
#unroll i 4
        scratch[moments_at(row, tile) + i] = words[i];
#endunroll
        scratch[moments_at(row, tile) + 4u] = all.largest;
    }
}
#endif
