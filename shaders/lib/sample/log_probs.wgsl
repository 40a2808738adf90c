// A row's log-probabilities, from its survey. Only the final distribution of a filtered row reads
// its kept chunks again. It asks for no more best tokens than the row and the results hold.

#import softmax/log_sum_exp
#import sample/request

struct Distribution {
    row: Row,
    scale: Scale,
    temperature: u32,
    // Whether it has only the tokens that the draw kept, so that no survey could sum it.
    is_cut: bool,
}

fn wants_log_probs(request: Request) -> bool {
    return has_flag(request.slot.header, FLAG_LOG_PROBS);
}

fn open_distribution(request: Request) -> Distribution {
    let header = request.slot.header;
    var row = request.row;
    row.adjustments.are_on = (MASKED + ADJUSTED == 0u) | !has_flag(header, FLAG_LOG_PROBS_RAW);
    var own = Distribution(row, Scale(UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT), FLOAT_ONE, false);
    if (has_flag(header, FLAG_LOG_PROBS_FINAL)) {
        let is_cut = request.greedy | request.filters.are_on;
        own = Distribution(row, request.scale, header.temperature, is_cut);
    }
    return own;
}

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
fn log_prob(key: u32, total: ExpSum, temperature: u32) -> u32 {
    let log_sum = bitcast<u32>(log(total.sum));
    let ends = vec2(key_float(key), key_float(total.top));
    if (key == total.top) {
        return float_subtract(0u, select(log_sum, 0u, total.sum <= 1.0));
    }
    if (!is_finite(ends.y)) {
        return FLOAT_SIGN | FLOAT_INFINITY;
    }
    // Where the gap would saturate, it is taken by halves.
    let is_huge = max(ends.x << 1u, ends.y << 1u) >= 0xFD000000u;
    let down = FLOAT_ONE - (u32(is_huge) << 23u);
    var gap = float_subtract(ends.x, ends.y);
    if (is_huge | (temperature != FLOAT_ONE)) {
        gap = float_subtract(float_multiply(ends.x, down), float_multiply(ends.y, down));
        gap = float_multiply(float_divide(gap, temperature), 2u * FLOAT_ONE - down);
    }
    return float_subtract(gap, log_sum);
}
