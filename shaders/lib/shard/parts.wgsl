// Where the parts of a sampler's record start: the twin of `Layout` in `src/ops/record.rs`.

const HAS_RAWS = LOG_PROBS * ADJUSTED == 1u;
const RAWS_OFFSET = SENT_HEADER + 2u * MOST_OFFERS;
const BEST_OFFSET = RAWS_OFFSET + u32(HAS_RAWS) * MOST_OFFERS;

fn sums_offset() -> u32 {
    return BEST_OFFSET + 2u * params.most_best;
}
