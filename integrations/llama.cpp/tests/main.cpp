#include "engine.h"

void test_settings();
void test_candidates();
void test_kept();
void test_extras();
void test_hook();

int main(int count, char** arguments) {
    if (count != 2) return std::fprintf(stderr, "usage: %s MODEL.gguf\n", arguments[0]), 2;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    load_model(arguments[1]);
    test_settings();
    test_candidates();
    test_kept();
    test_extras();
    test_hook();
}
