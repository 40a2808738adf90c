// The sampler's result buffer, which has room in each array for every row of the batch.
#pragma once

#include "../base/ids.h"

struct Result {
    u32 token, status;

    DEVICE bool is_new() const { return token != NONE && (status & STATUS_SKIPPED) == 0; }
    DEVICE bool stops() const { return (status & STATUS_STOPPED) != 0; }
    DEVICE bool is_last() const { return (status & (STATUS_STOPPED | STATUS_MAX_TOKENS)) != 0; }
};

DEVICE Ids tokens_from(const Arguments& args, u32 at) {
    return {in_global(args.results) + at, args.params.wide_ids};
}

DEVICE Result read_draw(const Arguments& args, u32 batch_row) {
    u32 token = tokens_from(args, args.params.tokens_at)[batch_row];
    return {token, in_global(args.results)[args.params.statuses_at + batch_row]};
}

DEVICE void write_draw(const Arguments& args, u32 batch_row, Result drawn, u32 kept) {
    u32* results = in_global(args.results) + batch_row;
    tokens_from(args, args.params.tokens_at).write(batch_row, drawn.token);
    results[args.params.statuses_at] = drawn.status;
    if (args.params.kept_at != NONE) results[args.params.kept_at] = kept;
}

struct Candidate {
    u32 token = NONE, logit = NONE, log_prob = NONE;
};

// Each thread writes one of the row's best tokens.
DEVICE void write_log_probs(const Arguments& args, u32 batch_row, u32 log_prob, Candidate own) {
    const Params& params = args.params;
    if (thread_index() == 0) in_global(args.results)[params.log_probs_at + batch_row] = log_prob;
    if (thread_index() < params.most_best) {
        u32 place = batch_row * params.most_best + thread_index();
        u32* results = in_global(args.results) + place;
        tokens_from(args, params.best_tokens_at).write(place, own.token);
        results[params.best_logits_at] = own.logit;
        results[params.best_log_probs_at] = own.log_prob;
    }
}
