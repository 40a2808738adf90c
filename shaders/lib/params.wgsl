// What the host decides when it binds. Fields named `_at` count words from the start of their
// binding, or elements for logits and values, and are NONE for an absent buffer.

struct Params {
    logits_at: u32,
    stride: u32,
    columns: u32,
    k: u32,
    starts_at: u32,
    lengths_at: u32,
    rows_per_sequence: u32,
    sequence_phase: u32,
    compression: u32,
    indices_at: u32,
    values_at: u32,
    log_sum_exp_at: u32,
    scale_mantissa: u32,
    scale_shift: u32,
    scratch_at: u32,
    scratch_stride: u32,
    bins_offset: u32,
    list_offset: u32,
    marks_offset: u32,
    patches_offset: u32,
    round: u32,
    list_in_scratch: u32,
    first_row: u32,
    batch_rows: u32,
    slots_at: u32,
    slot_count: u32,
    slot_words: u32,
    stop_capacity: u32,
    bias_capacity: u32,
    ring_offset: u32,
    ring_capacity: u32,
    slot_map_at: u32,
    masks_at: u32,
    mask_count: u32,
    mask_words: u32,
    mask_stride: u32,
    mask_map_at: u32,
    drafts_at: u32,
    promised_top_k: u32,
    chains: u32,
    most_best: u32,
    tokens_at: u32,
    statuses_at: u32,
    kept_at: u32,
    accepted_at: u32,
    next_at: u32,
    log_probs_at: u32,
    best_tokens_at: u32,
    best_logits_at: u32,
    best_log_probs_at: u32,
    part_rows: u32,
    // The float kernels. Their `_at` and `row_units` count the units that a buffer is read in.
    width: u32,
    // The weights, or attention's kv.
    weights_at: u32,
    row_units: u32,
    // The hidden states, the embeddings or the queries.
    vectors_at: u32,
    output_at: u32,
    embedding_rows: u32,
    first_token_at: u32,
    heads: u32,
    sinks_at: u32,
    ring_at: u32,
    score_scale: u32,
    // Always 0. Adding it to a count keeps the compiler from unrolling a loop.
    zero: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

fn divide_up(value: u32, divisor: u32) -> u32 {
    return (value + divisor - 1u) / divisor;
}
