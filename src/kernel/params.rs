//! The words that every dispatch receives.

macro_rules! params {
    ($($(#[$doc:meta])* $field:ident)*) => {
        /// What the host decides when it binds.
        ///
        /// A field named `_at` is `NONE` for an absent buffer. Otherwise it counts from the start
        /// of its binding: elements for logits and values, the units that a buffer is read in for
        /// the float kernels, and words for the rest.
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct Params {
            $($(#[$doc])* pub $field: u32,)*
        }

        pub(super) const FIELDS: &[&str] = &[$(stringify!($field)),*];
    };
}

params! {
    logits_at stride columns k
    starts_at lengths_at rows_per_sequence
    /// How many rows of the part's first sequence come before the part.
    sequence_phase
    compression indices_at values_at log_sum_exp_at
    /// With `scale_shift`, the `Scale` of log-sum-exp's temperature.
    scale_mantissa scale_shift
    scratch_at scratch_stride
    /// This and the next three are where the parts of a row's `Scratch` start.
    bins_offset candidates_offset adjusted_bits_offset adjusted_keys_offset
    /// Which repeat of its kernel a dispatch is.
    round
    winners_in_scratch
    /// Of the part, in its batch.
    first_row
    batch_rows
    slots_at slot_count slot_words stop_capacity bias_capacity ring_offset ring_capacity
    slot_map_at masks_at mask_count mask_words mask_stride mask_map_at drafts_at
    promised_top_k chains
    /// The best tokens that the results have room for in each row.
    most_best
    tokens_at statuses_at kept_at accepted_at next_at
    log_probs_at best_tokens_at best_logits_at best_log_probs_at
    part_rows width
    /// The weights, or attention's kv.
    weights_at
    /// From one row of weights to the next.
    row_units
    /// The hidden states, the embeddings or the queries.
    vectors_at
    output_at embedding_rows first_token_at heads sinks_at ring_at
    /// What stands for an absent buffer: a draft's first token, and attention's start and count.
    given_token given_start given_count
    /// The bits of an f32.
    score_scale
    /// Always 0. Adding it to a count keeps the compiler from unrolling a loop.
    zero
}
