// The sampler's result buffer, which has room in each array for every row of the batch.

#import workgroup/subgroup

fn write_token(array_at: u32, place: u32, token: u32) {
    let at = array_at + (place << params.wide_ids);
    results[at] = token;
    if (params.wide_ids != 0u) {
        results[at + 1u] = select(0u, NONE, token == NONE);
    }
}

fn drawn_token(batch_row: u32) -> u32 {
    return results[params.tokens_at + (batch_row << params.wide_ids)];
}

fn write_draw(batch_row: u32, token: u32, status: u32, kept: u32) {
    write_token(params.tokens_at, batch_row, token);
    results[params.statuses_at + batch_row] = status;
    if (params.kept_at != NONE) {
        results[params.kept_at + batch_row] = kept;
    }
}

// Whether a result is a token that was just drawn.
fn is_new_token(token: u32, status: u32) -> bool {
    return token != NONE && (status & STATUS_SKIPPED) == 0u;
}

// Each thread writes one of the row's best tokens, as (token, logit, log-probability).
fn write_log_probs(batch_row: u32, log_prob: u32, own_best: vec3<u32>) {
    if (thread == 0u) {
        results[params.log_probs_at + batch_row] = log_prob;
    }
    if (thread < params.most_best) {
        let place = batch_row * params.most_best + thread;
        write_token(params.best_tokens_at, place, own_best.x);
        results[params.best_logits_at + place] = own_best.y;
        results[params.best_log_probs_at + place] = own_best.z;
    }
}
