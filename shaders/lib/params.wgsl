// What the host decides when it binds. Fields named `_at` count words from the start of their
// binding, or elements for logits and values, and are NONE for an absent buffer.

struct Params {
    logits_at: u32,
    stride: u32,
    columns: u32,
    k: u32,
    flip: u32,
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
    round: u32,
    list_in_scratch: u32,
    slots_at: u32,
    tokens_at: u32,
    statuses_at: u32,
    kept_at: u32,
    promised_top_k: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

fn divide_up(value: u32, divisor: u32) -> u32 {
    return (value + divisor - 1u) / divisor;
}
