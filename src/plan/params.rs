//! The words that every dispatch receives. `shaders/lib/params.wgsl` says what they mean, and a
//! test holds the two layouts together.

macro_rules! params {
    ($($field:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct Params {
            $(pub $field: u32,)*
        }

        #[cfg(test)]
        pub(crate) const FIELDS: &[&str] = &[$(stringify!($field)),*];
    };
}

params! {
    logits_at stride columns k
    starts_at lengths_at rows_per_sequence sequence_phase compression
    indices_at values_at log_sum_exp_at scale_mantissa scale_shift
    scratch_at scratch_stride bins_offset list_offset marks_offset patches_offset
    round list_in_scratch first_row batch_rows
    slots_at slot_count slot_words stop_capacity bias_capacity ring_offset ring_capacity
    slot_map_at masks_at mask_count mask_words mask_stride mask_map_at drafts_at
    promised_top_k chains most_best
    tokens_at statuses_at kept_at accepted_at next_at
    log_probs_at best_tokens_at best_logits_at best_log_probs_at
    part_rows width weights_at row_units vectors_at output_at
    embedding_rows first_token_at heads sinks_at ring_at score_scale zero
}
