// Generated from the Rust side by scripts/regenerate.
// Every kernel, in each variant that a plan can ask for.

#include "top_k/argmax_reduce.hip"
#include "top_k/argmax_finish.hip"
#include "top_k/log_sum_exp_reduce.hip"
#include "top_k/log_sum_exp_finish.hip"
#include "top_k/quad.hip"
#include "top_k/wave.hip"
#include "top_k/chunk_max.hip"
#include "top_k/nominate.hip"
#include "top_k/select.hip"
#include "top_k/radix_clear.hip"
#include "top_k/radix_histogram.hip"
#include "top_k/radix_count.hip"
#include "top_k/radix_scan.hip"
#include "top_k/radix_scatter.hip"
#include "top_k/sort_blocks.hip"
#include "top_k/sort_merge.hip"
#include "top_k/write_values.hip"
#include "sample/blank.hip"
#include "sample/transform.hip"
#include "sample/path.hip"
#include "sample/draft_probs.hip"
#include "sample/rules.hip"
#include "sample/penalties.hip"
#include "sample/survey.hip"
#include "sample/mass_histogram.hip"
#include "sample/draw.hip"
#include "sample/verify.hip"
#include "sample/verify_tree.hip"
#include "sample/edit.hip"
#include "sample/gather.hip"
#include "sample/gather_extras.hip"
#include "shard/offer.hip"
#include "shard/probe.hip"
#include "shard/weigh.hip"
#include "shard/merge.hip"
#include "shard/send.hip"
#include "shard/join.hip"
#include "shard/label.hip"
#include "shard/merge_top_k.hip"
#include "score/reduce.hip"
#include "score/finish.hip"
#include "head/matvec.hip"
#include "head/matmul.hip"
#include "draft/markov_pick.hip"
#include "draft/markov_score.hip"
#include "draft/attention_score.hip"
#include "draft/attention_mix.hip"
#include "write_words.hip"

#define KERNEL(symbol, most_threads, ...) \
    ENTRY(symbol, most_threads, (RESIDENT_GROUPS<__VA_ARGS__>), Arguments) { __VA_ARGS__(prefetched(args)); }

KERNEL(wavepick_top_k_argmax_reduce_1_0, 256, top_k_argmax_reduce<1, 0>)
KERNEL(wavepick_top_k_argmax_reduce_1_1, 256, top_k_argmax_reduce<1, 1>)
KERNEL(wavepick_top_k_argmax_reduce_2_0, 256, top_k_argmax_reduce<2, 0>)
KERNEL(wavepick_top_k_argmax_reduce_2_1, 256, top_k_argmax_reduce<2, 1>)
KERNEL(wavepick_top_k_argmax_reduce_4_0, 256, top_k_argmax_reduce<4, 0>)
KERNEL(wavepick_top_k_argmax_reduce_4_1, 256, top_k_argmax_reduce<4, 1>)
KERNEL(wavepick_top_k_argmax_finish_0, 256, top_k_argmax_finish<0>)
KERNEL(wavepick_top_k_argmax_finish_1, 256, top_k_argmax_finish<1>)
KERNEL(wavepick_top_k_log_sum_exp_reduce_1, 256, top_k_log_sum_exp_reduce<1>)
KERNEL(wavepick_top_k_log_sum_exp_reduce_2, 256, top_k_log_sum_exp_reduce<2>)
KERNEL(wavepick_top_k_log_sum_exp_reduce_4, 256, top_k_log_sum_exp_reduce<4>)
KERNEL(wavepick_top_k_log_sum_exp_finish, 256, top_k_log_sum_exp_finish)
KERNEL(wavepick_top_k_quad_4_0, 256, top_k_quad<4, 0>)
KERNEL(wavepick_top_k_quad_4_1, 256, top_k_quad<4, 1>)
KERNEL(wavepick_top_k_quad_8_0, 256, top_k_quad<8, 0>)
KERNEL(wavepick_top_k_quad_8_1, 256, top_k_quad<8, 1>)
KERNEL(wavepick_top_k_quad_16_0, 256, top_k_quad<16, 0>)
KERNEL(wavepick_top_k_quad_16_1, 256, top_k_quad<16, 1>)
KERNEL(wavepick_top_k_wave_1_0, 256, top_k_wave<1, 0>)
KERNEL(wavepick_top_k_wave_1_1, 256, top_k_wave<1, 1>)
KERNEL(wavepick_top_k_wave_2_0, 256, top_k_wave<2, 0>)
KERNEL(wavepick_top_k_wave_2_1, 256, top_k_wave<2, 1>)
KERNEL(wavepick_top_k_wave_4_0, 256, top_k_wave<4, 0>)
KERNEL(wavepick_top_k_wave_4_1, 256, top_k_wave<4, 1>)
KERNEL(wavepick_top_k_chunk_max_1, 256, top_k_chunk_max<1>)
KERNEL(wavepick_top_k_chunk_max_2, 256, top_k_chunk_max<2>)
KERNEL(wavepick_top_k_chunk_max_4, 256, top_k_chunk_max<4>)
KERNEL(wavepick_top_k_nominate, 256, top_k_nominate)
KERNEL(wavepick_top_k_select_0_0_0, 1024, top_k_select<0, 0, 0>)
KERNEL(wavepick_top_k_select_0_0_0_4_0, 1024, top_k_select<0, 0, 0, 4, 0>)
KERNEL(wavepick_top_k_select_0_0_0_4_1, 1024, top_k_select<0, 0, 0, 4, 1>)
KERNEL(wavepick_top_k_select_0_0_1, 1024, top_k_select<0, 0, 1>)
KERNEL(wavepick_top_k_select_0_0_1_4_0, 1024, top_k_select<0, 0, 1, 4, 0>)
KERNEL(wavepick_top_k_select_0_0_1_4_1, 1024, top_k_select<0, 0, 1, 4, 1>)
KERNEL(wavepick_top_k_select_0_1_0, 1024, top_k_select<0, 1, 0>)
KERNEL(wavepick_top_k_select_0_1_0_4_0, 1024, top_k_select<0, 1, 0, 4, 0>)
KERNEL(wavepick_top_k_select_0_1_0_4_1, 1024, top_k_select<0, 1, 0, 4, 1>)
KERNEL(wavepick_top_k_select_0_1_1, 1024, top_k_select<0, 1, 1>)
KERNEL(wavepick_top_k_select_0_1_1_4_0, 1024, top_k_select<0, 1, 1, 4, 0>)
KERNEL(wavepick_top_k_select_0_1_1_4_1, 1024, top_k_select<0, 1, 1, 4, 1>)
KERNEL(wavepick_top_k_select_1_0_0, 1024, top_k_select<1, 0, 0>)
KERNEL(wavepick_top_k_select_1_0_1, 1024, top_k_select<1, 0, 1>)
KERNEL(wavepick_top_k_select_1_1_0, 1024, top_k_select<1, 1, 0>)
KERNEL(wavepick_top_k_select_1_1_1, 1024, top_k_select<1, 1, 1>)
KERNEL(wavepick_top_k_radix_clear_0, 256, top_k_radix_clear<0>)
KERNEL(wavepick_top_k_radix_clear_1, 256, top_k_radix_clear<1>)
KERNEL(wavepick_top_k_radix_histogram, 256, top_k_radix_histogram)
KERNEL(wavepick_top_k_radix_count, 256, top_k_radix_count)
KERNEL(wavepick_top_k_radix_scan, 256, top_k_radix_scan)
KERNEL(wavepick_top_k_radix_scatter, 256, top_k_radix_scatter)
KERNEL(wavepick_top_k_sort_blocks, 256, top_k_sort_blocks)
KERNEL(wavepick_top_k_sort_merge, 256, top_k_sort_merge)
KERNEL(wavepick_top_k_write_values_0, 256, top_k_write_values<0>)
KERNEL(wavepick_top_k_write_values_1, 256, top_k_write_values<1>)
KERNEL(wavepick_sample_blank, 256, sample_blank)
KERNEL(wavepick_sample_transform_0_0, 256, sample_transform<0, 0>)
KERNEL(wavepick_sample_transform_0_1, 256, sample_transform<0, 1>)
KERNEL(wavepick_sample_transform_1_0, 256, sample_transform<1, 0>)
KERNEL(wavepick_sample_transform_1_1, 256, sample_transform<1, 1>)
KERNEL(wavepick_sample_path, 256, sample_path)
KERNEL(wavepick_sample_draft_probs, 256, sample_draft_probs)
KERNEL(wavepick_sample_rules, 256, sample_rules)
KERNEL(wavepick_sample_penalties, 256, sample_penalties)
KERNEL(wavepick_sample_survey_1_0_0_0, 256, sample_survey<1, 0, 0, 0>)
KERNEL(wavepick_sample_survey_1_0_0_1, 256, sample_survey<1, 0, 0, 1>)
KERNEL(wavepick_sample_survey_1_0_1_0, 256, sample_survey<1, 0, 1, 0>)
KERNEL(wavepick_sample_survey_1_0_1_1, 256, sample_survey<1, 0, 1, 1>)
KERNEL(wavepick_sample_survey_1_1_0_0, 256, sample_survey<1, 1, 0, 0>)
KERNEL(wavepick_sample_survey_1_1_0_1, 256, sample_survey<1, 1, 0, 1>)
KERNEL(wavepick_sample_survey_1_1_1_0, 256, sample_survey<1, 1, 1, 0>)
KERNEL(wavepick_sample_survey_1_1_1_1, 256, sample_survey<1, 1, 1, 1>)
KERNEL(wavepick_sample_survey_2_0_0_0, 256, sample_survey<2, 0, 0, 0>)
KERNEL(wavepick_sample_survey_2_0_1_0, 256, sample_survey<2, 0, 1, 0>)
KERNEL(wavepick_sample_survey_4_0_0_0, 256, sample_survey<4, 0, 0, 0>)
KERNEL(wavepick_sample_survey_4_0_1_0, 256, sample_survey<4, 0, 1, 0>)
KERNEL(wavepick_sample_mass_histogram, 256, sample_mass_histogram)
KERNEL(wavepick_sample_draw_0_0, 256, sample_draw<0, 0>)
KERNEL(wavepick_sample_draw_1_0, 256, sample_draw<1, 0>)
KERNEL(wavepick_sample_draw_1_1, 256, sample_draw<1, 1>)
KERNEL(wavepick_sample_verify, 256, sample_verify)
KERNEL(wavepick_sample_verify_tree, 256, sample_verify_tree)
KERNEL(wavepick_sample_edit, 256, sample_edit)
KERNEL(wavepick_sample_gather, 256, sample_gather)
KERNEL(wavepick_sample_gather_extras, 256, sample_gather_extras)
KERNEL(wavepick_shard_offer, 256, shard_offer)
KERNEL(wavepick_shard_probe, 256, shard_probe)
KERNEL(wavepick_shard_weigh, 256, shard_weigh)
KERNEL(wavepick_shard_merge_0, 256, shard_merge<0>)
KERNEL(wavepick_shard_merge_1, 256, shard_merge<1>)
KERNEL(wavepick_shard_send, 256, shard_send)
KERNEL(wavepick_shard_join, 256, shard_join)
KERNEL(wavepick_shard_label, 256, shard_label)
KERNEL(wavepick_shard_merge_top_k, 256, shard_merge_top_k)
KERNEL(wavepick_score_reduce_2, 256, score_reduce<2>)
KERNEL(wavepick_score_finish, 256, score_finish)
KERNEL(wavepick_head_matvec_1_8_1, 128, head_matvec<1, 8, 1>)
KERNEL(wavepick_head_matvec_1_8_2, 128, head_matvec<1, 8, 2>)
KERNEL(wavepick_head_matvec_1_8_4, 128, head_matvec<1, 8, 4>)
KERNEL(wavepick_head_matvec_1_8_6, 128, head_matvec<1, 8, 6>)
KERNEL(wavepick_head_matvec_1_8_8, 128, head_matvec<1, 8, 8>)
KERNEL(wavepick_head_matvec_2_8_1, 128, head_matvec<2, 8, 1>)
KERNEL(wavepick_head_matvec_2_8_2, 128, head_matvec<2, 8, 2>)
KERNEL(wavepick_head_matvec_2_8_4, 128, head_matvec<2, 8, 4>)
KERNEL(wavepick_head_matvec_2_8_6, 128, head_matvec<2, 8, 6>)
KERNEL(wavepick_head_matvec_2_8_8, 128, head_matvec<2, 8, 8>)
KERNEL(wavepick_head_matvec_3_16_1, 128, head_matvec<3, 16, 1>)
KERNEL(wavepick_head_matvec_3_16_2, 128, head_matvec<3, 16, 2>)
KERNEL(wavepick_head_matvec_3_16_4, 128, head_matvec<3, 16, 4>)
KERNEL(wavepick_head_matvec_3_16_6, 128, head_matvec<3, 16, 6>)
KERNEL(wavepick_head_matvec_3_16_8, 128, head_matvec<3, 16, 8>)
KERNEL(wavepick_head_matvec_4_16_1, 128, head_matvec<4, 16, 1>)
KERNEL(wavepick_head_matvec_4_16_2, 128, head_matvec<4, 16, 2>)
KERNEL(wavepick_head_matvec_4_16_4, 128, head_matvec<4, 16, 4>)
KERNEL(wavepick_head_matvec_4_16_6, 128, head_matvec<4, 16, 6>)
KERNEL(wavepick_head_matvec_4_16_8, 128, head_matvec<4, 16, 8>)
KERNEL(wavepick_head_matvec_5_16_1, 128, head_matvec<5, 16, 1>)
KERNEL(wavepick_head_matvec_5_16_2, 128, head_matvec<5, 16, 2>)
KERNEL(wavepick_head_matvec_5_16_4, 128, head_matvec<5, 16, 4>)
KERNEL(wavepick_head_matvec_5_16_6, 128, head_matvec<5, 16, 6>)
KERNEL(wavepick_head_matvec_5_16_8, 128, head_matvec<5, 16, 8>)
KERNEL(wavepick_head_matvec_6_16_1, 128, head_matvec<6, 16, 1>)
KERNEL(wavepick_head_matvec_6_16_2, 128, head_matvec<6, 16, 2>)
KERNEL(wavepick_head_matvec_6_16_4, 128, head_matvec<6, 16, 4>)
KERNEL(wavepick_head_matvec_6_16_6, 128, head_matvec<6, 16, 6>)
KERNEL(wavepick_head_matvec_6_16_8, 128, head_matvec<6, 16, 8>)
KERNEL(wavepick_head_matvec_7_16_1, 128, head_matvec<7, 16, 1>)
KERNEL(wavepick_head_matvec_7_16_2, 128, head_matvec<7, 16, 2>)
KERNEL(wavepick_head_matvec_7_16_4, 128, head_matvec<7, 16, 4>)
KERNEL(wavepick_head_matvec_7_16_6, 128, head_matvec<7, 16, 6>)
KERNEL(wavepick_head_matvec_7_16_8, 128, head_matvec<7, 16, 8>)
KERNEL(wavepick_head_matmul_1, 128, head_matmul<1>)
KERNEL(wavepick_head_matmul_2, 128, head_matmul<2>)
KERNEL(wavepick_head_matmul_3, 128, head_matmul<3>)
KERNEL(wavepick_head_matmul_4, 128, head_matmul<4>)
KERNEL(wavepick_head_matmul_5, 128, head_matmul<5>)
KERNEL(wavepick_head_matmul_6, 128, head_matmul<6>)
KERNEL(wavepick_head_matmul_7, 128, head_matmul<7>)
KERNEL(wavepick_draft_markov_pick_0, 256, draft_markov_pick<0>)
KERNEL(wavepick_draft_markov_pick_1, 256, draft_markov_pick<1>)
KERNEL(wavepick_draft_markov_score_0, 128, draft_markov_score<0>)
KERNEL(wavepick_draft_markov_score_1, 128, draft_markov_score<1>)
KERNEL(wavepick_draft_attention_score, 128, draft_attention_score)
KERNEL(wavepick_draft_attention_mix, 128, draft_attention_mix)

ENTRY(wavepick_write_words, STREAM_THREADS, 0, Words) { write_words(args); }
