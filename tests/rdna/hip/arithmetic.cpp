// Runs a kernel of `arithmetic.hip` over the cases on standard input, and prints the results.
// The arguments are a code object, the kernel, and the bytes of a case.

#include <iostream>

#include "code_object.h"

int main(int count, char** arguments) {
    constexpr uint32_t THREADS = 64;
    if (count != 4) return 2;
    std::vector<char> cases(std::istreambuf_iterator<char>(std::cin), {});
    size_t bytes = cases.size(), group_bytes = THREADS * std::stoi(arguments[3]);
    uint32_t groups = (bytes + group_bytes - 1) / group_bytes;
    // The last workgroup is filled up with the first cases.
    for (size_t place = 0; cases.size() < groups * group_bytes; place++) {
        cases.push_back(cases[place]);
    }

    rdna::Memory memory;
    uint64_t address = 1 << 20;
    memory.map({address, cases.size(), reinterpret_cast<uint8_t*>(cases.data())});
    auto pointer = std::bit_cast<std::array<uint8_t, 8>>(address);
    Kernel kernel = CodeObject::read(arguments[1]).kernel(arguments[2]).value();
    kernel.run({groups, 1}, THREADS, 0, {pointer.begin(), pointer.end()}, memory);
    std::cout.write(cases.data(), bytes);
}
