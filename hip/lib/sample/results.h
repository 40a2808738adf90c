// The sampler's result buffer, which has room in each array for every row of the batch.
#pragma once

#include "../base/layout.h"

struct Result {
    u32 token, status;

    DEVICE bool is_new() const { return token != NONE && (status & STATUS_SKIPPED) == 0; }
    DEVICE bool stops() const { return (status & STATUS_STOPPED) != 0; }
    DEVICE bool is_last() const { return (status & (STATUS_STOPPED | STATUS_MAX_TOKENS)) != 0; }
};

DEVICE Result read_draw(const Arguments& args, u32 batch_row) {
    const u32* results = in_global(args.results) + batch_row;
    return {results[args.params.tokens_at], results[args.params.statuses_at]};
}

DEVICE void write_draw(const Arguments& args, u32 batch_row, Result drawn, u32 kept) {
    u32* results = in_global(args.results) + batch_row;
    results[args.params.tokens_at] = drawn.token;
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
        u32* results = in_global(args.results) + batch_row * params.most_best + thread_index();
        results[params.best_tokens_at] = own.token;
        results[params.best_logits_at] = own.logit;
        results[params.best_log_probs_at] = own.log_prob;
    }
}
