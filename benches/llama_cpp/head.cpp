// Times ggml's matrix product on its Vulkan backend, on the workloads of wavepick's output head.
#include <ggml-cpp.h>
#include <ggml-vulkan.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int CALLS = 40;
constexpr int BATCHES = 9;
// A card takes about 300 ms to raise its clock.
constexpr double WARM_UP_SECONDS = 0.5;
// Quantising is slow, so these rows are repeated. A prime, so that a misplaced row is noticed.
constexpr int64_t DISTINCT_ROWS = 509;
// As a share of a typical logit. ggml rounds hidden states to 8 or 16 bits, and may sum in f16.
constexpr double TOLERANCE = 0.1;

const char* const USAGE = "usage: time-llama-cpp [--rows N] [--width N] [NAME...]";

struct Workload {
    std::string name;
    ggml_type type;
    int64_t tokens;
};

struct Settings {
    int64_t rows = 129280;
    int64_t width = 4096;
    std::vector<Workload> workloads;
};

void require(bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
}

std::vector<Workload> every_workload() {
    std::vector<Workload> all;
    const auto add = [&](const std::string& format, ggml_type type, std::vector<int> batches) {
        for (int tokens : batches) {
            const std::string suffix = tokens == 1 ? "" : "-" + std::to_string(tokens);
            all.push_back({"head-" + format + suffix, type, tokens});
        }
    };
    add("q4_k", GGML_TYPE_Q4_K, {1, 6, 32, 128});
    add("q5_k", GGML_TYPE_Q5_K, {1, 6});
    add("q6_k", GGML_TYPE_Q6_K, {1, 6, 32});
    add("q8_0", GGML_TYPE_Q8_0, {1, 6, 32});
    add("q4_0", GGML_TYPE_Q4_0, {1, 32});
    add("f16", GGML_TYPE_F16, {1});
    add("bf16", GGML_TYPE_BF16, {1, 6, 32});
    return all;
}

// The workload of that name, or else all whose names start with it.
std::vector<Workload> named(const std::string& name) {
    std::vector<Workload> found;
    std::string known;
    for (const Workload& workload : every_workload()) {
        if (workload.name == name) return {workload};
        if (workload.name.starts_with(name)) found.push_back(workload);
        known += " " + workload.name;
    }
    require(!found.empty(), "no workload is named " + name + ". There are:" + known);
    return found;
}

int64_t number(const std::string& text) {
    int value = 0;
    const char* const end = text.data() + text.size();
    require(std::from_chars(text.data(), end, value).ptr == end && value > 0, USAGE);
    return value;
}

Settings parse(const std::vector<std::string>& words) {
    Settings settings;
    for (size_t i = 0; i < words.size(); ++i) {
        if (!words[i].starts_with("-")) {
            for (const Workload& workload : named(words[i])) settings.workloads.push_back(workload);
            continue;
        }
        require((words[i] == "--rows" || words[i] == "--width") && i + 1 < words.size(), USAGE);
        int64_t& size = words[i] == "--rows" ? settings.rows : settings.width;
        size = number(words[++i]);
    }
    require(settings.width % 256 == 0, "the width must be a multiple of 256");
    require(settings.rows >= settings.width, "a chain needs at least as many rows as the width");
    if (settings.workloads.empty()) settings.workloads = every_workload();
    return settings;
}

std::vector<float> normal_values(int64_t count, float deviation, unsigned seed) {
    std::mt19937 bits(seed);
    std::normal_distribution<float> normal(0, deviation);
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return normal(bits); });
    return values;
}

ggml_context_ptr new_context() {
    const size_t bytes = GGML_DEFAULT_GRAPH_SIZE * ggml_tensor_overhead() + ggml_graph_overhead();
    return ggml_context_ptr(ggml_init({bytes, nullptr, /*no_alloc=*/true}));
}

// A matrix on the device, outside any graph's memory.
struct Matrix {
    ggml_context_ptr context = new_context();
    ggml_tensor* tensor;
    ggml_backend_buffer_ptr buffer;

    Matrix(ggml_backend_t backend, ggml_type type, int64_t rows, int64_t width)
        : tensor(ggml_new_tensor_2d(context.get(), type, width, rows)),
          buffer(ggml_backend_alloc_ctx_tensors(context.get(), backend)) {
        require(buffer != nullptr, "the device has no room for a matrix");
    }
};

struct Weights : Matrix {
    // The distinct rows, dequantised.
    std::vector<float> values;

    Weights(ggml_backend_t backend, ggml_type type, int64_t rows, int64_t width)
        : Matrix(backend, type, rows, width),
          // At this size, values neither grow nor fade along a chain.
          values(normal_values(DISTINCT_ROWS * width, 1 / std::sqrt(float(width)), 1)) {
        std::vector<char> tile(DISTINCT_ROWS * ggml_row_size(type, width));
        ggml_quantize_chunk(type, values.data(), tile.data(), 0, DISTINCT_ROWS, width, nullptr);
        ggml_get_type_traits(type)->to_float(tile.data(), values.data(), values.size());
        const size_t bytes = ggml_nbytes(tensor);
        for (size_t at = 0; at < bytes; at += tile.size()) {
            ggml_backend_tensor_set(tensor, tile.data(), at, std::min(tile.size(), bytes - at));
        }
    }
};

// Holds each token's logits, from the first row to the last, to the dequantised weights.
void check(const Weights& weights, const ggml_tensor* hidden, const ggml_tensor* logits) {
    const int64_t width = hidden->ne[0], rows = logits->ne[0];
    std::vector<float> state(width), got(rows);
    for (int64_t token = 0; token < hidden->ne[1]; ++token) {
        ggml_backend_tensor_get(hidden, state.data(), token * hidden->nb[1], hidden->nb[1]);
        ggml_backend_tensor_get(logits, got.data(), token * logits->nb[1], logits->nb[1]);
        const auto dot = [&](const float* other) {
            return std::inner_product(state.begin(), state.end(), other, 0.0);
        };
        const double typical = std::sqrt(dot(state.data()) / width);
        for (int64_t step = 0; step <= 16; ++step) {
            const int64_t row = (rows - 1) * step / 16;
            const double want = dot(&weights.values[row % DISTINCT_ROWS * width]);
            // Strictly less, so that a chain that has faded to zeros fails too.
            require(
                std::abs(got[row] - want) < TOLERANCE * typical,
                "a logit is " + std::to_string(got[row]) + ", and not " + std::to_string(want));
        }
    }
}

double microseconds_a_call(ggml_backend_t backend, const Weights& weights, int64_t tokens) {
    const int64_t width = weights.tensor->ne[0];
    const Matrix first(backend, GGML_TYPE_F32, tokens, width);
    const std::vector<float> states = normal_values(tokens * width, 1, 2);
    ggml_backend_tensor_set(first.tensor, states.data(), 0, ggml_nbytes(first.tensor));

    // Each call reads the start of the last one's logits. Otherwise ggml would overlap the calls,
    // and round their hidden states only once.
    const ggml_context_ptr context = new_context();
    ggml_tensor* hidden = first.tensor;
    ggml_tensor* logits = ggml_mul_mat(context.get(), weights.tensor, hidden);
    require(ggml_backend_supports_op(backend, logits), "ggml cannot run it on this device");
    for (int call = 1; call < CALLS; ++call) {
        hidden = ggml_view_2d(context.get(), logits, width, tokens, width * sizeof(float), 0);
        logits = ggml_mul_mat(context.get(), weights.tensor, hidden);
    }
    ggml_cgraph* graph = ggml_new_graph(context.get());
    ggml_build_forward_expand(graph, logits);
    const ggml_gallocr_ptr memory(ggml_gallocr_new(ggml_backend_get_default_buffer_type(backend)));
    require(ggml_gallocr_alloc_graph(memory.get(), graph), "the device has no room for the logits");

    const auto batch_seconds = [&] {
        const auto start = std::chrono::steady_clock::now();
        require(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS, "ggml failed");
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    // The first batch compiles the kernels, while the card idles.
    batch_seconds();
    for (double warm = 0; warm < WARM_UP_SECONDS;) warm += batch_seconds();
    std::vector<double> seconds(BATCHES);
    std::ranges::generate(seconds, batch_seconds);
    check(weights, hidden, logits);
    std::ranges::sort(seconds);
    return seconds[BATCHES / 2] / CALLS * 1e6;
}

bool time_all(const Settings& settings) {
    require(
        ggml_backend_vk_get_device_count() > 0,
        "ggml found no Vulkan GPU. GGML_VK_VISIBLE_DEVICES=0 lets it take a software device");
    const ggml_backend_ptr backend(ggml_backend_vk_init(0));
    std::unique_ptr<Weights> weights;
    bool passed = true;
    for (const auto& [name, type, tokens] : settings.workloads) {
        try {
            if (!weights || weights->tensor->type != type) {
                // A small card has no room for two sets.
                weights.reset();
                weights =
                    std::make_unique<Weights>(backend.get(), type, settings.rows, settings.width);
            }
            const double time = microseconds_a_call(backend.get(), *weights, tokens);
            std::printf("%-14s %9.1f us\n", name.c_str(), time);
        } catch (const std::exception& error) {
            std::printf("%-14s failed: %s\n", name.c_str(), error.what());
            passed = false;
        }
        std::fflush(stdout);
    }
    return passed;
}

}  // namespace

int main(int count, char** words) {
    try {
        return time_all(parse({words + 1, words + count})) ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 2;
    }
}
