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
    "lib/workgroup" [compact reduce_scan subgroup]
    "lib/load" [adjusted_load row tile]
    "lib/select" [candidates chunk_max collect device_select output radix_select rank source
        workgroup_select]
    "lib/softmax" [cutoff cutoff_refine filters log_sum_exp mass mass_histogram score]
    "lib/sample" [best_draw finalize gumbel gumbel_max log_probs min_length partials penalties
        request results slot small_k token_counts]
    "lib/matvec" [blocks kv_ring logical_warp product q4_k q6_k q8_0]
    "top_k" [argmax_finish argmax_reduce chunk_max log_sum_exp_finish log_sum_exp_reduce quad
        radix_clear radix_count radix_histogram radix_scan radix_scatter select sort_blocks
        sort_merge write_values]
    "sample" [chunk_max cutoff finalize gumbel_max log_probs_reduce log_probs_select mass_histogram
        penalties select verify]
    "head" [matvec]
    "draft" [attention_mix attention_score markov_pick markov_score]
};

/// By its path in `shaders/`, without the extension.
pub fn file(path: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == path).map(|(_, text)| *text)
}
