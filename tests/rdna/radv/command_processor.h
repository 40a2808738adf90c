// Runs a command buffer of PM4 packets, as far as compute work and copies need.
#pragma once

#include "../interpreter/launch.h"

namespace rdna {

class CommandProcessor {
    // A kernel, with the bytes that it was made from, as its address may come to hold another.
    struct Loaded {
        std::vector<u8> code;
        std::shared_ptr<const Program> program;
    };

    std::string processor;
    const Memory& memory;
    // The shader registers, from address 0xB000.
    u32 registers[1024] = {};
    std::map<u64, Loaded> kernels;
    u64 ticks = 0;

    u32& at(u32 address) { return registers[(address - 0xB000) / 4]; }
    u8* host(u64 address, u64 bytes) const;
    std::shared_ptr<const Program> program_at(u64 address, u32 lanes);
    void dispatch(std::span<const u32> body);
    void copy_or_fill(std::span<const u32> body);
    void run_packet(u32 opcode, std::span<const u32> body);

public:
    CommandProcessor(std::string processor, const Memory& memory)
        : processor(processor), memory(memory) {}

    void run(u64 address, u32 words);
};

// Addresses have 48 bits, and the upper half of them is written with its sign.
inline u64 canonical(u64 address) { return i64(address << 16) >> 16; }

}  // namespace rdna
