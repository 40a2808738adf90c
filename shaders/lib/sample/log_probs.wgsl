// The distribution that a row's log-probabilities come from, once its token is drawn.

#import sample/request
#import sample/partials
#import sample/results
#import softmax/log_sum_exp

struct Report {
    is_wanted: bool,
    token: u32,
    scale: Scale,
    temperature: u32,
    prefix: Prefix,
}

// It goes by the row's result, as a chained step may have stopped the slot since it drew.
fn open_report() -> Report {
    open_request();
    let token = results[params.tokens_at + batch_row()];
    let status = results[params.statuses_at + batch_row()];
    let is_wanted = is_new_token(token, status) && asks_for(FLAG_LOG_PROBS);
    let unit = Scale(UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT);
    var report = Report(is_wanted, token, unit, FLOAT_ONE, WHOLE_ROW);
    overlay.is_on = !asks_for(FLAG_LOG_PROBS_RAW);
    if (is_wanted && asks_for(FLAG_LOG_PROBS_FINAL)) {
        report.scale = request.scale;
        report.temperature = own_slot.header.temperature;
        if (request.greedy) {
            report.prefix = Prefix(load_key(token), token + 1u);
        } else if (request.filtered) {
            report.prefix = load_prefix();
        }
    }
    return report;
}
