// Faults go to standard error, and counts to a log.

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "launch.h"

namespace rdna {

std::string format(const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char text[8192];
    std::vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return text;
}

void abort_on(const std::string& where, const Fault& fault) {
    std::fprintf(stderr, "FAILED on the interpreter: %s: %s\n", where.c_str(), fault.what());
    std::abort();
}

void run_and_log(const Launch& launch, const Memory& memory) try {
    static const char* path = std::getenv("WAVEPICK_TEST_LAUNCHES");
    static std::FILE* log = path ? std::fopen(path, "a") : nullptr;
    Counts counts = run(launch, memory, log != nullptr);
    if (!log) return;
    std::string chain;
    for (const Trip* trip = counts.chain.get(); trip; trip = trip->earlier.get()) {
        const char *text = trip->step->instruction->text.c_str(), *comma = chain.empty() ? "" : ",";
        chain.insert(0, format(R"([%u,"%s"]%s)", trip->step->start, text, comma));
    }
    std::fprintf(
        log,
        R"({"kernel":"%s","lanes":%u,"instructions":%lu,"invalidations":%lu,)"
        R"("waits_for_arguments":%u,"chain":[%s]})"
        "\n",
        launch.name.c_str(), launch.program->target.lanes, counts.instructions,
        counts.invalidations, counts.waits_for_arguments, chain.c_str());
    std::fflush(log);
} catch (const Fault& fault) {
    abort_on(launch.name + " for " + launch.program->target.processor, fault);
}

}  // namespace rdna
