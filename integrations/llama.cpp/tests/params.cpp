// settings_from() on llama.cpp's common_params_sampling.

#include <tuple>

#include <common.h>

#include "check.h"
#include "wavepick_llama_params.h"

using namespace wavepick_llama;

// common.h's constructors can assert, and this program does not link ggml.
extern "C" void ggml_abort(const char*, int, const char*, ...) { std::abort(); }

template <typename S> auto numbers(const S& s) {
    return std::tie(
        s.seed, s.n_probs, s.min_keep, s.top_k, s.top_p, s.min_p, s.temp, s.penalty_last_n,
        s.penalty_repeat, s.penalty_freq, s.penalty_present, s.ignore_eos);
}

static std::string refusal(void (*change)(common_params_sampling&)) {
    common_params_sampling params;
    change(params);
    return refusal_of([&] { settings_from(params); });
}

int main() {
    common_params_sampling params;
    CHECK(numbers(settings_from(params)) == numbers(Settings()));
    CHECK(settings_from(params).samplers == Settings().samplers);

    params.seed = 1, params.n_probs = 2, params.min_keep = 3, params.top_k = 4;
    params.top_p = 0.5, params.min_p = 0.6, params.temp = 0.7, params.penalty_last_n = 8;
    params.penalty_repeat = 9, params.penalty_freq = 10, params.penalty_present = 11;
    params.ignore_eos = true, params.logit_bias = {{12, 13}};
    params.samplers = {COMMON_SAMPLER_TYPE_TEMPERATURE, COMMON_SAMPLER_TYPE_MIN_P};
    Settings settings = settings_from(params);
    CHECK(numbers(settings) == numbers(params));
    CHECK(settings.logit_bias.size() == 1 && settings.logit_bias[0].token == 12);
    CHECK(settings.samplers == std::vector{Stage::temperature, Stage::min_p});

    CHECK(mentions(refusal(WITH(s.typ_p = 0.9)), "typ_p"));
    CHECK(mentions(refusal(WITH(s.xtc_probability = 0.5)), "xtc_probability"));
    CHECK(mentions(refusal(WITH(s.dry_multiplier = 0.8)), "dry_multiplier"));
    CHECK(mentions(refusal(WITH(s.mirostat = 2)), "mirostat"));
    CHECK(mentions(refusal(WITH(s.dynatemp_range = 0.5)), "dynatemp_range"));
    CHECK(mentions(refusal(WITH(s.top_n_sigma = 1)), "top_n_sigma"));
    CHECK(mentions(refusal(WITH(s.reasoning_budget_tokens = 0)), "reasoning budget"));
    CHECK(mentions(refusal(WITH(s.grammar = {COMMON_GRAMMAR_TYPE_USER, "root"})), "grammar"));
    CHECK(mentions(refusal(WITH(s.samplers = {COMMON_SAMPLER_TYPE_INFILL})), "infill"));
    CHECK(mentions(refusal(WITH(s.samplers = {COMMON_SAMPLER_TYPE_NONE})), "type 0"));
    CHECK(mentions(
        refusal(WITH(s.samplers = {COMMON_SAMPLER_TYPE_ADAPTIVE_P}, s.adaptive_target = 0.5)),
        "adaptive_target"));

    // llama.cpp does nothing for these either.
    CHECK(refusal(WITH(s.typ_p = 0.9, s.samplers = {COMMON_SAMPLER_TYPE_TOP_K})).empty());
    CHECK(refusal(WITH(s.xtc_probability = 0.5, s.xtc_threshold = 0.6)).empty());
    CHECK(refusal(WITH(s.dry_multiplier = 0.8, s.dry_penalty_last_n = 0)).empty());
    CHECK(refusal(WITH(s.adaptive_target = 0.5)).empty());
    CHECK(refusal(WITH(s.samplers = {COMMON_SAMPLER_TYPE_ADAPTIVE_P})).empty());
    std::puts("ok: common_params_sampling");
}
