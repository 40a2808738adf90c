// The whole module: every kernel, and the variants of each that the planner can ask for. A symbol
// is the kernel's stem, then the constants that `src/plan/native.rs` lists for it.

#include "argmax_finish.hip"
#include "argmax_reduce.hip"
#include "attention_mix.hip"
#include "attention_score.hip"
#include "head_product.hip"
#include "log_sum_finish.hip"
#include "log_sum_reduce.hip"
#include "markov_pick.hip"
#include "markov_score.hip"
#include "radix_clear.hip"
#include "radix_count.hip"
#include "radix_mark.hip"
#include "radix_scan.hip"
#include "radix_scatter.hip"
#include "report_reduce.hip"
#include "report_select.hip"
#include "run_maxima.hip"
#include "sample_finish.hip"
#include "sample_maxima.hip"
#include "sample_patch.hip"
#include "sample_prefix.hip"
#include "sample_race.hip"
#include "sample_select.hip"
#include "sample_survey.hip"
#include "top_k_quad.hip"
#include "top_k_select.hip"
#include "top_k_wave.hip"
#include "verify_accept.hip"
#include "winners_finish.hip"
#include "winners_merge.hip"
#include "winners_sort.hip"
#include "write_words.hip"

#define KERNEL(symbol, most_threads, ...) \
    ENTRY(symbol, most_threads, Arguments) { __VA_ARGS__(given); }

KERNEL(wavepick_argmax_finish, STREAM_THREADS, argmax_finish)
KERNEL(wavepick_argmax_reduce_1, STREAM_THREADS, argmax_reduce<1>)
KERNEL(wavepick_argmax_reduce_2, STREAM_THREADS, argmax_reduce<2>)
KERNEL(wavepick_argmax_reduce_4, STREAM_THREADS, argmax_reduce<4>)
KERNEL(wavepick_attention_mix, TEAM_THREADS, attention_mix)
KERNEL(wavepick_attention_score, TEAM_THREADS, attention_score)
KERNEL(wavepick_head_product_4_1, TEAM_THREADS, head_product<4, Q4_K_TEAM, 1>)
KERNEL(wavepick_head_product_4_2, TEAM_THREADS, head_product<4, Q4_K_TEAM, 2>)
KERNEL(wavepick_head_product_4_4, TEAM_THREADS, head_product<4, Q4_K_TEAM, 4>)
KERNEL(wavepick_head_product_4_6, TEAM_THREADS, head_product<4, Q4_K_TEAM, 6>)
KERNEL(wavepick_head_product_4_8, TEAM_THREADS, head_product<4, Q4_K_TEAM, 8>)
KERNEL(wavepick_head_product_5_1, TEAM_THREADS, head_product<5, Q5_K_TEAM, 1>)
KERNEL(wavepick_head_product_5_2, TEAM_THREADS, head_product<5, Q5_K_TEAM, 2>)
KERNEL(wavepick_head_product_5_4, TEAM_THREADS, head_product<5, Q5_K_TEAM, 4>)
KERNEL(wavepick_head_product_5_6, TEAM_THREADS, head_product<5, Q5_K_TEAM, 6>)
KERNEL(wavepick_head_product_5_8, TEAM_THREADS, head_product<5, Q5_K_TEAM, 8>)
KERNEL(wavepick_head_product_6_1, TEAM_THREADS, head_product<6, Q6_K_TEAM, 1>)
KERNEL(wavepick_head_product_6_2, TEAM_THREADS, head_product<6, Q6_K_TEAM, 2>)
KERNEL(wavepick_head_product_6_4, TEAM_THREADS, head_product<6, Q6_K_TEAM, 4>)
KERNEL(wavepick_head_product_6_6, TEAM_THREADS, head_product<6, Q6_K_TEAM, 6>)
KERNEL(wavepick_head_product_6_8, TEAM_THREADS, head_product<6, Q6_K_TEAM, 8>)
KERNEL(wavepick_head_product_8_1, TEAM_THREADS, head_product<8, Q8_0_TEAM, 1>)
KERNEL(wavepick_head_product_8_2, TEAM_THREADS, head_product<8, Q8_0_TEAM, 2>)
KERNEL(wavepick_head_product_8_4, TEAM_THREADS, head_product<8, Q8_0_TEAM, 4>)
KERNEL(wavepick_head_product_8_6, TEAM_THREADS, head_product<8, Q8_0_TEAM, 6>)
KERNEL(wavepick_head_product_8_8, TEAM_THREADS, head_product<8, Q8_0_TEAM, 8>)
KERNEL(wavepick_log_sum_finish, STREAM_THREADS, log_sum_finish)
KERNEL(wavepick_log_sum_reduce_1, STREAM_THREADS, log_sum_reduce<1>)
KERNEL(wavepick_log_sum_reduce_2, STREAM_THREADS, log_sum_reduce<2>)
KERNEL(wavepick_log_sum_reduce_4, STREAM_THREADS, log_sum_reduce<4>)
KERNEL(wavepick_markov_pick, STREAM_THREADS, markov_pick)
KERNEL(wavepick_markov_score, TEAM_THREADS, markov_score)
KERNEL(wavepick_radix_clear, STREAM_THREADS, radix_clear)
KERNEL(wavepick_radix_count, STREAM_THREADS, radix_count)
KERNEL(wavepick_radix_mark, STREAM_THREADS, radix_mark)
KERNEL(wavepick_radix_scan, STREAM_THREADS, radix_scan)
KERNEL(wavepick_radix_scatter, STREAM_THREADS, radix_scatter)
KERNEL(wavepick_report_reduce_1, STREAM_THREADS, report_reduce<1>)
KERNEL(wavepick_report_reduce_2, STREAM_THREADS, report_reduce<2>)
KERNEL(wavepick_report_reduce_4, STREAM_THREADS, report_reduce<4>)
KERNEL(wavepick_report_select, SAMPLER_THREADS, report_select)
KERNEL(wavepick_run_maxima_1, STREAM_THREADS, run_maxima<1>)
KERNEL(wavepick_run_maxima_2, STREAM_THREADS, run_maxima<2>)
KERNEL(wavepick_run_maxima_4, STREAM_THREADS, run_maxima<4>)
KERNEL(wavepick_sample_finish, STREAM_THREADS, sample_finish)
KERNEL(wavepick_sample_maxima_1_0_0, STREAM_THREADS, sample_maxima<1, false, false>)
KERNEL(wavepick_sample_maxima_1_0_1, STREAM_THREADS, sample_maxima<1, false, true>)
KERNEL(wavepick_sample_maxima_1_1_0, STREAM_THREADS, sample_maxima<1, true, false>)
KERNEL(wavepick_sample_maxima_1_1_1, STREAM_THREADS, sample_maxima<1, true, true>)
KERNEL(wavepick_sample_maxima_2_0_0, STREAM_THREADS, sample_maxima<2, false, false>)
KERNEL(wavepick_sample_maxima_2_0_1, STREAM_THREADS, sample_maxima<2, false, true>)
KERNEL(wavepick_sample_maxima_4_0_0, STREAM_THREADS, sample_maxima<4, false, false>)
KERNEL(wavepick_sample_maxima_4_0_1, STREAM_THREADS, sample_maxima<4, false, true>)
KERNEL(wavepick_sample_patch, STREAM_THREADS, sample_patch)
KERNEL(wavepick_sample_prefix_0, SAMPLER_THREADS, sample_prefix<false>)
KERNEL(wavepick_sample_prefix_1, SAMPLER_THREADS, sample_prefix<true>)
KERNEL(wavepick_sample_race_1, STREAM_THREADS, sample_race<1>)
KERNEL(wavepick_sample_race_2, STREAM_THREADS, sample_race<2>)
KERNEL(wavepick_sample_race_4, STREAM_THREADS, sample_race<4>)
KERNEL(wavepick_sample_select_0, SAMPLER_THREADS, sample_select<false>)
KERNEL(wavepick_sample_select_1, SAMPLER_THREADS, sample_select<true>)
KERNEL(wavepick_sample_survey, STREAM_THREADS, sample_survey)
KERNEL(wavepick_top_k_quad_4, STREAM_THREADS, top_k_quad<4>)
KERNEL(wavepick_top_k_quad_8, STREAM_THREADS, top_k_quad<8>)
KERNEL(wavepick_top_k_quad_16, STREAM_THREADS, top_k_quad<16>)
KERNEL(wavepick_top_k_select_0, MOST_TOP_K_THREADS, top_k_select<false>)
KERNEL(wavepick_top_k_select_0_4_0, MOST_TOP_K_THREADS, top_k_select<false, 4, false>)
KERNEL(wavepick_top_k_select_0_4_1, MOST_TOP_K_THREADS, top_k_select<false, 4, true>)
KERNEL(wavepick_top_k_select_1, MOST_TOP_K_THREADS, top_k_select<true>)
KERNEL(wavepick_top_k_wave_1, STREAM_THREADS, top_k_wave<1>)
KERNEL(wavepick_top_k_wave_2, STREAM_THREADS, top_k_wave<2>)
KERNEL(wavepick_top_k_wave_4, STREAM_THREADS, top_k_wave<4>)
KERNEL(wavepick_verify_accept, MAX_DRAFT + 1, verify_accept)
KERNEL(wavepick_winners_finish, STREAM_THREADS, winners_finish)
KERNEL(wavepick_winners_merge, STREAM_THREADS, winners_merge)
KERNEL(wavepick_winners_sort, STREAM_THREADS, winners_sort)

ENTRY(wavepick_write_words, STREAM_THREADS, Words) { write_words(given); }
