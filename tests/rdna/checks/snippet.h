// Runs a few lines of assembly, as LLVM prints it.
#pragma once

#include "../interpreter/launch.h"

struct Snippet {
    // Lines end at a semicolon, and `s_endpgm` follows the last.
    std::string code;
    std::string processor = "gfx1100";
    uint32_t waves = 1, groups = 1, lanes = 32;

    // s[0:1] is the address of `words`, s2 the workgroup on targets before RDNA 4, and v0 the
    // thread. There are 256 bytes of LDS, and RDNA is in WGP mode.
    rdna::Counts run(std::vector<uint32_t>& words) const;
};

// Prints the complaint unless the condition holds, and the program will then fail.
void expect(bool condition, const std::string& complaint);

void check_values();
void check_division();
void check_faults();
void check_chains();
