// Reads an AMD code object, as HIP's runtime and the card's command processor do.
#pragma once

#include <fstream>
#include <optional>
#include <string_view>

#include <elf.h>

#include "../interpreter/launch.h"

struct Kernel {
    // All but what a launch chooses.
    rdna::Launch launch;
    uint32_t argument_bytes, arguments_register;

    uint32_t lanes() const { return launch.program->target.lanes; }

    void run(
        std::array<uint32_t, 2> groups, uint32_t threads, uint32_t lds_bytes,
        std::vector<uint8_t> arguments, const rdna::Memory& memory) const {
        rdna::Launch own = launch;
        own.groups = {groups[0], groups[1], 1};
        own.threads = own.last_threads = threads;
        own.lds_bytes += lds_bytes;
        uint64_t address = uint64_t(0xA4) << 48;
        own.arguments = {address, arguments.size(), arguments.data()};
        own.user_scalars.resize(arguments_register);
        own.user_scalars.insert(
            own.user_scalars.end(), {uint32_t(address), uint32_t(address >> 32)});
        rdna::run_and_log(own, memory);
    }
};

class CodeObject {
    // LLVM's `kernel_descriptor_t`.
    struct Descriptor {
        uint32_t lds_bytes, scratch_bytes, argument_bytes;
        int64_t entry_offset;
        uint32_t unused[6], resources[2];
        uint16_t properties, preloaded_arguments;
    };
    static_assert(offsetof(Descriptor, resources) == 48);
    static constexpr uint16_t SCRATCH_BUFFER = 1, ARGUMENTS = 1 << 3, WAVE32 = 1 << 10;

    const uint8_t* image;

    template <class T> const T& at(size_t offset) const {
        return *reinterpret_cast<const T*>(image + offset);
    }

    const Elf64_Ehdr& header() const { return at<Elf64_Ehdr>(0); }

    const Elf64_Shdr& section(size_t index) const {
        return at<Elf64_Shdr>(header().e_shoff + index * sizeof(Elf64_Shdr));
    }

    // Empty if there is none.
    std::span<const uint8_t> symbol(const std::string& name) const {
        for (size_t index = 0; index < header().e_shnum; index++) {
            const Elf64_Shdr& table = section(index);
            if (table.sh_type != SHT_DYNSYM) continue;
            const char* names = &at<char>(section(table.sh_link).sh_offset);
            size_t count = table.sh_size / sizeof(Elf64_Sym);
            for (const Elf64_Sym& each : std::span(&at<Elf64_Sym>(table.sh_offset), count)) {
                if (name != names + each.st_name) continue;
                const Elf64_Shdr& home = section(each.st_shndx);
                return {image + home.sh_offset + each.st_value - home.sh_addr, each.st_size};
            }
        }
        return {};
    }

public:
    explicit CodeObject(const void* image) : image(static_cast<const uint8_t*>(image)) {}

    // The file stays in memory.
    static CodeObject read(const std::string& path) {
        std::ifstream file(path, std::ios::binary);
        if (!file) rdna::abort_on(path, rdna::Fault("cannot be read"));
        return CodeObject(
            (new std::vector<char>(std::istreambuf_iterator<char>(file), {}))->data());
    }

    bool is_for_amd() const {
        return std::memcmp(image, ELFMAG, SELFMAG) == 0 && header().e_machine == EM_AMDGPU;
    }

    // As its metadata names it.
    std::string target() const {
        std::string_view bytes(&at<char>(0), header().e_shoff), mark = "amdgcn-amd-amdhsa--";
        // It is a short string of MessagePack, whose first byte has its length.
        size_t first = bytes.find(mark), length = bytes[first - 1] & 31;
        if (uint8_t(bytes[first - 2]) == 0xD9) length = uint8_t(bytes[first - 1]);
        return std::string(bytes.substr(first + mark.size(), length - mark.size()));
    }

    // Whether it is for the card, or for the generic target of the card's family.
    bool fits(const std::string& card) const {
        std::string major = card.substr(0, card.size() - 2),
                    minor = card.substr(card.size() - 2, 1);
        return target() == card || target() == major + "-generic"
            || target() == major + "-" + minor + "-generic";
    }

    std::optional<Kernel> kernel(const std::string& name) const try {
        std::span<const uint8_t> described = symbol(name + ".kd");
        if (described.empty()) return std::nullopt;
        const auto& descriptor = *reinterpret_cast<const Descriptor*>(described.data());
        uint16_t properties = descriptor.properties;
        if ((properties & ~(SCRATCH_BUFFER | WAVE32)) != ARGUMENTS || descriptor.scratch_bytes
            || descriptor.preloaded_arguments) {
            FAIL("needs scratch memory, or registers that are not set up here");
        }
        rdna::Target own = {target(), properties & WAVE32 ? 32u : 64u};
        rdna::Launch launch = {
            .name = name,
            .program = std::make_shared<rdna::Program>(disassemble(symbol(name), own), own, 0),
            .lds_bytes = descriptor.lds_bytes,
            .resources = {descriptor.resources[0], descriptor.resources[1]},
        };
        return Kernel{launch, descriptor.argument_bytes, properties & SCRATCH_BUFFER ? 4u : 0};
    } catch (const rdna::Fault& fault) {
        rdna::abort_on(name, fault);
    }
};
