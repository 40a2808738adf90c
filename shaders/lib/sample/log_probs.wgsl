// The distribution that a row's log-probabilities come from, once its token is drawn.

#import softmax/log_sum_exp
#import sample/partials
#import sample/request
#import sample/results

struct Distribution {
    is_wanted: bool,
    row: Row,
    token: u32,
    scale: Scale,
    temperature: u32,
    cutoff: Cutoff,
}

// It goes by the row's result, as a chained step may have stopped the slot since it drew.
fn open_distribution(request: Request) -> Distribution {
    let header = request.slot.header;
    let token = results[params.tokens_at + request.batch_row];
    let status = results[params.statuses_at + request.batch_row];
    let is_wanted = is_new_token(token, status) && has_flag(header, FLAG_LOG_PROBS);
    var row = request.row;
    row.adjustments.are_on = !has_flag(header, FLAG_LOG_PROBS_RAW);
    let unit = Scale(UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT);
    var own = Distribution(is_wanted, row, token, unit, FLOAT_ONE, KEEP_ALL);
    if (is_wanted && has_flag(header, FLAG_LOG_PROBS_FINAL)) {
        own.scale = request.scale;
        own.temperature = header.temperature;
        if (request.greedy) {
            own.cutoff = Cutoff(load_key(row, token), token + 1u);
        } else if (request.filters.are_on) {
            own.cutoff = load_cutoff(row);
        }
    }
    return own;
}
