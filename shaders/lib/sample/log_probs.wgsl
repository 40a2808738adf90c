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
    var own = Distribution(row, UNIT_SCALE, FLOAT_ONE, false);
    if (has_flag(header, FLAG_LOG_PROBS_FINAL)) {
        let is_cut = request.greedy | request.filters.are_on | is_ranged(request);
        own = Distribution(row, request.scale, header.temperature, is_cut);
    }
    return own;
}
