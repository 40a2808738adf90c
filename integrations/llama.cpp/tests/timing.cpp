// Times a draw beside llama.cpp's own chain, on the rows of a real generation.

#include <algorithm>
#include <chrono>

#include "engine.h"

namespace {

constexpr int ROWS = 32, ROUNDS = 15, WIDE_ROW = 151936;

using Clock = std::chrono::steady_clock;

double median(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// Filled up with its own lower half, as the real rows of wavepick's workloads are.
Row widened(const Row& row) {
    Row sorted = row, wide = row;
    std::nth_element(sorted.begin(), sorted.begin() + row.size() / 2, sorted.end());
    for (size_t i = 0; wide.size() < WIDE_ROW; i = (i + 1) % row.size()) {
        if (row[i] < sorted[row.size() / 2]) wide.push_back(row[i]);
    }
    return wide;
}

// The two take turns, each on a fresh array. Filling that costs both the same, and is not timed.
// A second of llama.cpp's chains gets the rows widened.
void compare(const Generation& generation, const char* name, Change change, size_t history = 0) {
    Settings settings = settings_with(change);
    llama_sampler_ptr samplers[] = {ours(settings), theirs(settings), theirs(settings)};
    std::vector<Row> wide_rows;
    for (const Row& row : generation.rows) wide_rows.push_back(widened(row));
    std::vector<double> times[3];
    for (int round = 0; round < ROUNDS; round++) {
        for (auto& sampler : samplers) {
            llama_sampler_reset(sampler.get());
            accept(sampler.get(), prompt());
            for (size_t i = 0; i < history; i++)
                accept(sampler.get(), {generation.text[i * i / 7 % ROWS]});
        }
        for (int step = 0; step < ROWS; step++) {
            for (int who : {round % 2, 1 - round % 2, 2}) {
                Candidates candidates((who < 2 ? generation.rows : wide_rows)[step]);
                auto start = Clock::now();
                llama_token token = candidates.draw(samplers[who].get());
                llama_sampler_accept(samplers[who].get(), generation.text[step]);
                std::chrono::duration<double, std::micro> taken = Clock::now() - start;
                times[who].push_back(taken.count());
                CHECK(token >= 0);
            }
        }
    }
    std::printf(
        "| %s | %.0f | %.0f | %.0f |\n", name, median(times[0]), median(times[1]),
        median(times[2]));
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 2) return std::fprintf(stderr, "usage: %s MODEL.gguf\n", arguments[0]), 2;
    load_model(arguments[1]);
    Generation rows = record(ROWS);
    std::printf(
        "Microseconds for a row of %d, as medians of %d draws\n\n"
        "| settings | wavepick | llama.cpp | llama.cpp, for %d |\n| --- | ---: | ---: | ---: |\n",
        llama_vocab_n_tokens(vocab), ROWS * ROUNDS, WIDE_ROW);
    compare(rows, "the defaults", nullptr);
    compare(rows, "`--temp 0`", WITH(s.temp = 0));
    compare(rows, "`--repeat-penalty 1.1`", WITH(s.penalty_repeat = 1.1));
    compare(rows, "top-p 0.95 alone", WITH(s.top_k = 0, s.min_p = 0));
    compare(rows, "min-p 0.05 alone", WITH(s.top_k = 0, s.top_p = 1));
    compare(rows, "no filter", WITH(s.top_k = 0, s.top_p = 1, s.min_p = 0));
    compare(rows, "the defaults, `n_probs` 10", WITH(s.n_probs = 10));
    compare(
        rows, "DRY over 8,192 tokens", WITH(s.dry_multiplier = 0.8, s.dry_penalty_last_n = 8192),
        8192);
    compare(rows, "top-n-sigma 1.5", WITH(s.top_n_sigma = 1.5));
    compare(rows, "typical-p 0.9", WITH(s.typ_p = 0.9));
    compare(rows, "XTC", WITH(s.xtc_probability = 1));
    compare(rows, "min-keep 20", WITH(s.min_keep = 20));
    compare(rows, "dynamic temperature", WITH(s.dynatemp_range = 0.5));
    compare(rows, "mirostat 1", WITH(s.mirostat = 1));
    compare(rows, "mirostat 2", WITH(s.mirostat = 2));
    compare(
        rows, "adaptive-p", WITH(s.adaptive_target = 0.3, s.samplers.push_back(Stage::adaptive_p)));
}
