// Where the parts of a sampler's record start: the twin of `Layout` in `src/ops/record.rs`.
#pragma once

#include "../base/layout.h"

DEVICE bool has_raws(const Arguments& args) {
    return args.constants.log_probs & args.constants.adjusted;
}
DEVICE u32 raws_offset(const Arguments& args) {
    return SENT_HEADER + 2 * args.constants.most_offers;
}
DEVICE u32 best_offset(const Arguments& args) {
    return raws_offset(args) + has_raws(args) * args.constants.most_offers;
}
DEVICE u32 sums_offset(const Arguments& args) {
    return best_offset(args) + 2 * args.params.most_best;
}
