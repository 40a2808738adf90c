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
        s.penalty_repeat, s.penalty_freq, s.penalty_present, s.ignore_eos, s.dry_multiplier,
        s.dry_base, s.dry_allowed_length, s.dry_penalty_last_n, s.dry_sequence_breakers,
        s.top_n_sigma, s.typ_p, s.xtc_probability, s.xtc_threshold, s.dynatemp_range,
        s.dynatemp_exponent, s.adaptive_target, s.adaptive_decay, s.mirostat, s.mirostat_tau,
        s.mirostat_eta);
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
    params.dry_multiplier = 20;
    params.dry_base = 21;
    params.dry_allowed_length = 22;
    params.dry_penalty_last_n = 23;
    params.dry_sequence_breakers = {"x"};
    params.top_n_sigma = 25;
    params.typ_p = 26;
    params.xtc_probability = 27;
    params.xtc_threshold = 28;
    params.dynatemp_range = 29;
    params.dynatemp_exponent = 30;
    params.adaptive_target = 31;
    params.adaptive_decay = 32;
    params.mirostat = 33;
    params.mirostat_tau = 34;
    params.mirostat_eta = 35;
    params.ignore_eos = true, params.logit_bias = {{12, 13}};
    params.samplers = {COMMON_SAMPLER_TYPE_TEMPERATURE, COMMON_SAMPLER_TYPE_MIN_P};
    Settings settings = settings_from(params);
    CHECK(numbers(settings) == numbers(params));
    CHECK(settings.logit_bias.size() == 1 && settings.logit_bias[0].token == 12);
    CHECK(settings.samplers == std::vector{Stage::temperature, Stage::min_p});

    CHECK(mentions(refusal(WITH(s.reasoning_budget_tokens = 0)), "reasoning budget"));
    CHECK(mentions(refusal(WITH(s.grammar = {COMMON_GRAMMAR_TYPE_USER, "root"})), "grammar"));
    CHECK(mentions(refusal(WITH(s.samplers = {COMMON_SAMPLER_TYPE_INFILL})), "infill"));
    CHECK(mentions(refusal(WITH(s.samplers = {COMMON_SAMPLER_TYPE_NONE})), "type 0"));
    std::puts("ok: common_params_sampling");
}
