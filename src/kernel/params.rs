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
    starts_at lengths_at range_flags rows_per_sequence
    /// How many rows of the part's first sequence come before the part.
    sequence_phase
    compression indices_at values_at log_sum_exp_at
    /// With `scale_shift`, the `Scale` of log-sum-exp's temperature.
    scale_mantissa scale_shift
    /// 1 where an index or a token is written in two words, and otherwise 0.
    wide_ids
    scratch_at scratch_stride
    /// This and the next four are where the parts of a row's `Scratch` start.
    bins_offset candidates_offset adjusted_bits_offset adjusted_keys_offset transformed_offset
    /// Which repeat of its kernel a dispatch is, or which page of the extras it gathers.
    round
    winners_in_scratch
    /// Of the part, in its batch.
    first_row
    batch_rows
    slots_at slot_count slot_words stop_capacity bias_capacity ring_offset ring_capacity
    slot_map_at masks_at mask_count mask_words mask_stride mask_map_at drafts_at
    unconditional_at
    row_map_at token_map_at parents_at paths_at draft_probs_at
    /// The shape of the logits themselves, which under a row or token map is not the batch's.
    logit_rows logit_columns
    promised_top_k chains
    /// The best tokens that the results have room for in each row.
    most_best
    tokens_at statuses_at kept_at accepted_at next_at states_at
    log_probs_at best_tokens_at best_logits_at best_log_probs_at
    ids_at ranks_at
    /// What is scored is transformed by these: the bits of two f32s, and whether the first comes first.
    logit_scale soft_cap scale_first
    /// The bits of the f32 whose `Scale` scoring has.
    temperature
    /// The token of column 0, where a shard's columns have been aligned.
    token_base
    vocabulary shards shard_first shard_tokens
    /// A hash of what every shard's call must have alike.
    agreed
    record_at gathered_at
    /// Of one row for the sampler, and of them all for top-k.
    record_words
    values_offset log_sum_exp_offset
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
    /// From here, `gather` says what they mean.
    switches first_arrays last_arrays mapped_rows index_map_at
    array_0_at array_1_at array_2_at array_3_at array_4_at array_5_at
    stride_0 stride_1 stride_2 stride_3 stride_4 stride_5
    shared_0 shared_1 shared_2 shared_3 shared_4 shared_5 shared_6 shared_7
    shared_8 shared_9 shared_10 shared_11 shared_12 shared_13 shared_14 shared_15
    page_table_at table_map_at table_rows table_columns table_stride page_size page_count
    /// Always 0. Adding it to a count keeps the compiler from unrolling a loop.
    zero
}
