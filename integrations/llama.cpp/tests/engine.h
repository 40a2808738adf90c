// llama.cpp on the CPU with one model, for the tests and the timing.

#pragma once

#include <llama-cpp.h>

#include "check.h"
#include "wavepick_llama.h"

using namespace wavepick_llama;

using Tokens = std::vector<llama_token>;
using Row = std::vector<float>;
using Change = void (*)(Settings&);

extern const llama_vocab* vocab;
// llama.cpp's warnings and errors so far.
extern std::string logged;

void load_model(const char* path);
llama_context_params context_params();
llama_context_ptr new_context(llama_context_params params = context_params());

Tokens tokenize(const std::string& text);
Tokens prompt(const std::string& question = "Why is the sea salty?");
std::string text_of(const Tokens& tokens);

void decode(llama_context* context, Tokens tokens);
Row last_row(llama_context* context);
void accept(llama_sampler* sampler, const Tokens& tokens);
// Accepts and decodes `given`, and samples as many tokens. The last is not decoded.
Tokens generate(llama_context* context, llama_sampler* sampler, Tokens given, int count);

// llama.cpp's defaults with a seed, after a change.
Settings settings_with(Change change = nullptr);
llama_sampler_ptr ours(const Settings& settings);
// llama.cpp's own samplers, as its common library chains them.
llama_sampler_ptr theirs(const Settings& settings);

struct Candidates {
    explicit Candidates(const Row& row);
    Candidates(const Candidates&) = delete;

    // Applies the sampler, and gives the token that it selected.
    llama_token draw(llama_sampler* sampler);

    std::vector<llama_token_data> data;
    llama_token_data_array array;
};

struct Generation {
    std::vector<Row> rows;
    Tokens text;
};

// An answer to the prompt by llama.cpp's default chain, with the row that each token came from.
Generation record(size_t steps);
