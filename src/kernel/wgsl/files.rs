//! The text of every file in `shaders/`.

macro_rules! files {
    ($($folder:literal [$($stem:ident)*])*) => {
        &[$($((
            concat!($folder, "/", stringify!($stem)),
            include_str!(concat!("../../../shaders/", $folder, "/", stringify!($stem), ".wgsl")),
        ),)*)*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "lib/base" [fixed float key scratch]
    "lib/workgroup" [compact hand_over reduce_scan subgroup uniform]
    "lib/load" [adjusted_load numbers row tile]
    "lib/select" [best_tokens candidates chunk_list chunk_max collect cutoff device_select edge nominees output
        pages radix_select rank records source values workgroup_select]
    "lib/softmax" [cutoff_refine cutoff_search filters float_scale log_sum_exp mass mass_histogram
        nucleus real score scored transform wide_sums]
    "lib/sample" [arrays best_draw count_table draft_noise dry finalize gumbel gumbel_max history log_probs
        min_length noise_bounds notes partials penalties rejection repeats report request results routes
        sequences slot small_k survey token_counts verdict]
    "lib/samplers" [adaptive_p chain cutoffs dynamic_temperature held mass_estimate mirostat moments range
        range_draw range_search
        stages top_n_sigma typical_p xtc]
    "lib/shard" [front gathered lists parts print probed route tiling]
    "lib/matvec" [blocks floats formats hidden kv_ring logical_warp planes product q4_0 q4_k q6_k q8_0
        stage]
    "top_k" [argmax_finish argmax_reduce chunk_max log_sum_exp_finish log_sum_exp_reduce nominate quad
        radix_clear radix_count radix_histogram radix_scan radix_scatter select sort_blocks
        sort_merge write_values]
    "sample" [blank draft_probs draw edit gather gather_extras mass_histogram path penalties rules survey transform
        verify verify_tree]
    "shard" [join label merge merge_top_k offer probe send weigh]
    "score" [finish reduce]
    "head" [matmul matvec]
    "draft" [attention_mix attention_score markov_pick markov_score]
};

/// By its path in `shaders/`, without the extension.
pub fn file(path: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == path).map(|(_, text)| *text)
}
