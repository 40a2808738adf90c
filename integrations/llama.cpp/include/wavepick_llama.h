// A llama_sampler that draws with wavepick. README.md is its manual.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <llama.h>

namespace wavepick_llama {

// In llama.cpp's default order.
enum class Stage {
    penalties,
    dry,
    top_n_sigma,
    top_k,
    typical_p,
    top_p,
    min_p,
    xtc,
    temperature,
    adaptive_p
};

// The names, meanings and defaults are those of llama.cpp's common_params_sampling.
struct Settings {
    uint32_t seed = LLAMA_DEFAULT_SEED;
    int32_t n_probs = 0;
    int32_t min_keep = 0;
    int32_t top_k = 40;
    float top_p = 0.95f;
    float min_p = 0.05f;
    float temp = 0.8f;
    int32_t penalty_last_n = 64;
    float penalty_repeat = 1;
    float penalty_freq = 0;
    float penalty_present = 0;
    float dry_multiplier = 0;
    float dry_base = 1.75f;
    int32_t dry_allowed_length = 2;
    int32_t dry_penalty_last_n = 64;
    std::vector<std::string> dry_sequence_breakers = {"\n", ":", "\"", "*"};
    float top_n_sigma = -1;
    float typ_p = 1;
    float xtc_probability = 0;
    float xtc_threshold = 0.1f;
    float dynatemp_range = 0;
    float dynatemp_exponent = 1;
    float adaptive_target = -1;
    float adaptive_decay = 0.9f;
    int32_t mirostat = 0;
    float mirostat_tau = 5;
    float mirostat_eta = 0.1f;
    bool ignore_eos = false;
    std::vector<llama_logit_bias> logit_bias;
    // A stage that is not listed is off.
    std::vector<Stage> samplers = {Stage::penalties, Stage::dry, Stage::top_n_sigma, Stage::top_k,
        Stage::typical_p, Stage::top_p, Stage::min_p, Stage::xtc, Stage::temperature};
    // What a penalty_last_n or dry_penalty_last_n of -1 stands for.
    int32_t n_ctx = 0;
};

// A whole chain, from bias to draw, which llama_sampler_free() frees. It throws a
// std::runtime_error that names the cause if wavepick cannot follow the settings.
//
// A draw that fails gives LLAMA_TOKEN_NULL, and says why in llama.cpp's log and in last_draw().
llama_sampler* make_sampler(const llama_vocab* vocab, const Settings& settings);

// Where a draw read its logits.
enum class Source { candidates, cpu_tensor, hip_tensor, copied_tensor };

struct Report {
    Source source = Source::candidates;
    // How many tokens passed the filters, or -1 on HIP, where counting takes longer.
    int32_t kept = -1;
    // Empty unless the draw failed.
    std::string error;
};

// `sampler` is from make_sampler(), or is a clone of one.
Report last_draw(llama_sampler* sampler);

// Lets the samplers that are attached to a context draw from the logits where they lie. It takes
// over `params.cb_eval`, still calls the callback that was there, and must outlive the context.
class Hook {
public:
    explicit Hook(llama_context_params& params);
    Hook(const Hook&) = delete;
    Hook& operator=(const Hook&) = delete;

private:
    static bool on_node(ggml_tensor* node, bool ask, void* hook);

    ggml_backend_sched_eval_callback next_;
    void* next_data_;
    bool next_wants_node_ = false;
};

}  // namespace wavepick_llama
