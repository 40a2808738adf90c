// Reads the AMD code object that the host loads, to hold its launches to what a card would need.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <elf.h>

struct KernelFacts {
    uint32_t lds_bytes, argument_bytes, lanes;
};

class CodeObject {
    const char* image;

    template <class T> const T& at(size_t offset) const {
        return *reinterpret_cast<const T*>(image + offset);
    }

    const Elf64_Ehdr& header() const { return at<Elf64_Ehdr>(0); }

    const Elf64_Shdr& section(size_t index) const {
        return at<Elf64_Shdr>(header().e_shoff + index * sizeof(Elf64_Shdr));
    }

public:
    explicit CodeObject(const void* image) : image(static_cast<const char*>(image)) {}

    bool is_for_amd() const {
        return std::memcmp(image, ELFMAG, SELFMAG) == 0 && header().e_machine == EM_AMDGPU;
    }

    // Whether its metadata names the card, or the generic target of the card's family.
    bool fits(const std::string& card) const {
        std::string major = card.substr(0, card.size() - 2),
                    minor = card.substr(card.size() - 2, 1);
        std::string_view bytes(image, header().e_shoff);
        for (const std::string& target :
            {card, major + "-generic", major + "-" + minor + "-generic"}) {
            if (bytes.find("amdgcn-amd-amdhsa--" + target) != bytes.npos) return true;
        }
        return false;
    }

    // From the kernel's descriptor.
    std::optional<KernelFacts> kernel(const std::string& name) const {
        for (size_t index = 0; index < header().e_shnum; index++) {
            const Elf64_Shdr& table = section(index);
            for (size_t entry = 0; table.sh_type == SHT_DYNSYM && entry < table.sh_size;
                entry += sizeof(Elf64_Sym)) {
                const Elf64_Sym& symbol = at<Elf64_Sym>(table.sh_offset + entry);
                if (name + ".kd" != image + section(table.sh_link).sh_offset + symbol.st_name)
                    continue;
                const Elf64_Shdr& home = section(symbol.st_shndx);
                size_t descriptor = home.sh_offset + symbol.st_value - home.sh_addr;
                uint32_t lanes = at<uint16_t>(descriptor + 56) & 1 << 10 ? 32 : 64;
                return KernelFacts{at<uint32_t>(descriptor), at<uint32_t>(descriptor + 8), lanes};
            }
        }
        return std::nullopt;
    }
};
