// What the kernels need of a compiler, from its built-ins alone, so that no ROCm header is needed.
// Wave operations are in `subgroup.h`.
//
// The NVPTX branch is for NVIDIA's cards, and needs no CUDA header either.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i32 = int;
using u64 = unsigned long long;

#define DEVICE __attribute__((device, always_inline)) inline
#define LDS __attribute__((shared))

// How many of a kernel's workgroups should fit one of NVIDIA's cores. 0 leaves that to its
// compiler.
template <auto KERNEL> constexpr u32 RESIDENT_GROUPS = 0;

#if defined(__NVPTX__)
// A large workgroup has a row to itself, so it should take registers over neighbours.
#define BOUNDS_OF(threads, groups) launch_bounds(threads, threads > 256 ? 1 : groups)
#define IN_PLACE __attribute__((grid_constant))
#else
#define BOUNDS_OF(threads, groups) amdgpu_flat_work_group_size(1, threads)
#define IN_PLACE
#endif

#define ENTRY(name, most_threads, groups, Args) \
    extern "C" __attribute__((global, BOUNDS_OF(most_threads, groups))) void name( \
        const IN_PLACE Args args)

// A compiler keeps an array in registers only when every index is constant.
#define UNROLL(index, count) _Pragma("unroll") for (u32 index = 0; index < (count); index++)
#define KEEP_ROLLED _Pragma("unroll 1")

// Four words that load and store as one.
struct __attribute__((aligned(16), may_alias)) Quad {
    u32 word[4];
};

DEVICE Quad load_quad(const void* aligned) { return *static_cast<const Quad*>(aligned); }
DEVICE void store_quad(void* aligned, Quad quad) { *static_cast<Quad*>(aligned) = quad; }
DEVICE u32 load_half(const u8* even) { return *reinterpret_cast<const u16*>(even); }

DEVICE u32 count_ones(u32 word) { return __builtin_popcount(word); }
DEVICE u32 leading_zeros(u32 word) { return word == 0 ? 32 : __builtin_clz(word); }
DEVICE u32 lowest_bit(u32 nonzero) { return __builtin_ctz(nonzero); }
DEVICE u32 bits_of(float value) { return __builtin_bit_cast(u32, value); }
DEVICE float float_of(u32 bits) { return __builtin_bit_cast(float, bits); }
DEVICE float float_max(float a, float b) { return __builtin_fmaxf(a, b); }
DEVICE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

#if defined(__NVPTX__)

DEVICE u32 thread_index() { return __nvvm_read_ptx_sreg_tid_x(); }
DEVICE u32 group_x() { return __nvvm_read_ptx_sreg_ctaid_x(); }
DEVICE u32 group_y() { return __nvvm_read_ptx_sreg_ctaid_y(); }
DEVICE void barrier() { __syncthreads(); }
DEVICE void global_barrier() { __syncthreads(); }

template <class T> DEVICE T load_uniform(const T* fixed) { return *fixed; }

template <class T> DEVICE T* in_global(T* pointer) { return pointer; }

// NVIDIA's compilers do both of these by themselves.
template <u32 LOADS> DEVICE void loads_first() {}
constexpr u32 LOADS_A_TURN = 1;

DEVICE u32 lds_add(u32* word, u32 value) { return __nvvm_atom_add_gen_i((i32*)word, value); }
DEVICE u32 lds_or(u32* word, u32 value) { return __nvvm_atom_or_gen_i((i32*)word, value); }
DEVICE void global_add(u32* sum, u32 value) { __nvvm_atom_add_gen_i((i32*)sum, value); }
DEVICE u32 global_or(u32* word, u32 value) { return lds_or(word, value); }
DEVICE void global_max(u32* word, u32 value) { __nvvm_atom_max_gen_ui(word, value); }
DEVICE void global_add(u64* sum, u64 value) { __nvvm_atom_add_gen_ll((long long*)sum, value); }
DEVICE u32 global_swap(u32* word, u32 value) { return __nvvm_atom_xchg_gen_i((i32*)word, value); }

// NVIDIA has no 64-bit add in workgroup memory, and its stand-in retries under contention.
DEVICE void lds_add(u64* sum, u64 value) {
    u32* halves = reinterpret_cast<u32*>(sum);
    u32 low = u32(value);
    u32 high = u32(value >> 32) + (lds_add(halves, low) + low < low);
    if (high != 0) lds_add(halves + 1, high);
}

// As on AMD, these two spend nothing on subnormals.
DEVICE float rough_exp2(float value) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

DEVICE float rough_log2(float value) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

DEVICE u32 widen_f16(u32 bits) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(u16(bits)));
    return bits_of(wide);
}

// NVIDIA converts a byte slowly, so it becomes the end of a mantissa instead.
DEVICE float byte_as_float(u32 word, u32 place) {
    return float_of(__nvvm_prmt(word, 0x4B000000, 0x7440 + place)) - 0x1p23f;
}

// NVIDIA loads only aligned words, so the two halves that are left over go by themselves.
template <u32 COUNT> DEVICE void load_words(const u8* even, u32 (&words)[COUNT]) {
    u32 lead = reinterpret_cast<u64>(even) & 2, aligned[COUNT + 1];
    aligned[0] = load_half(lead != 0 ? even : even + 4 * COUNT - 4) << 16;
    UNROLL(i, COUNT - 1) aligned[i + 1] = reinterpret_cast<const u32*>(even + lead)[i];
    u32 last = load_half(even + 4 * COUNT - 2);
    aligned[COUNT] = lead != 0 ? last : last << 16 | aligned[0] >> 16;
    UNROLL(i, COUNT)
        words[i] = __nvvm_prmt(aligned[i], aligned[i + 1], lead != 0 ? 0x5432 : 0x7654);
}

#else

DEVICE u32 thread_index() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE u32 group_x() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE u32 group_y() { return __builtin_amdgcn_workgroup_id_y(); }

// Orders global memory too. On RDNA that waits for every load and store, and empties the L0 cache.
DEVICE void global_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Orders only LDS, which ROCm 6.3's clang has no way to say.
DEVICE void barrier() {
#if __clang_major__ >= 19
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
#else
    global_barrier();
#endif
}

template <class T> using Constant = const __attribute__((address_space(4))) T;

// For an address that the whole wave has, and that the launch does not write. It goes through the
// scalar cache, so loading it again makes no trip to memory.
template <class T> DEVICE T load_uniform(const T* fixed) {
    T value;
    u32* words = reinterpret_cast<u32*>(&value);
    UNROLL(i, sizeof(T) / 4) words[i] = ((Constant<u32>*)fixed)[i];
    return value;
}

// For the pointers whose address space clang 19 loses. A flat access counts as one to LDS too.
template <class T> DEVICE T* in_global(T* pointer) {
    return (T*)(__attribute__((address_space(1))) T*)u64(pointer);
}

// Ends a loop's body, and moves its loads to the start. clang would wait for a few at a time.
template <u32 LOADS> DEVICE void loads_first() {
    constexpr u32 GLOBAL_LOADS = 0x20;
    __builtin_amdgcn_sched_group_barrier(GLOBAL_LOADS, LOADS, 0);
}

// For a loop that does little but load.
constexpr u32 LOADS_A_TURN = 4;

template <class T> DEVICE T lds_add(T* sum, T value) {
    return __hip_atomic_fetch_add(sum, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

DEVICE u32 lds_or(u32* word, u32 value) {
    return __hip_atomic_fetch_or(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

template <class T> DEVICE void global_add(T* sum, T value) {
    __hip_atomic_fetch_add(sum, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE u32 global_swap(u32* word, u32 value) {
    return __hip_atomic_exchange(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// These two are atomic only among a workgroup's threads.
DEVICE u32 global_or(u32* word, u32 value) { return lds_or(word, value); }

DEVICE void global_max(u32* word, u32 value) {
    __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

// These two are good to about one unit in the last place, for normal floats.
DEVICE float rough_exp2(float value) { return __builtin_amdgcn_exp2f(value); }
DEVICE float rough_log2(float value) { return __builtin_amdgcn_logf(value); }
DEVICE u32 widen_f16(u32 bits) { return bits_of(__builtin_bit_cast(_Float16, u16(bits))); }
DEVICE float byte_as_float(u32 word, u32 place) { return float(word >> 8 * place & 0xFF); }

// One wide load, as AMD needs no alignment for it.
template <u32 COUNT> DEVICE void load_words(const u8* even, u32 (&words)[COUNT]) {
    __builtin_memcpy(words, even, sizeof words);
}

#endif

// The LDS whose size the launch gives.
DEVICE u32* launch_lds() {
    extern LDS Quad sized_at_launch[];
    return sized_at_launch[0].word;
}

// These change nothing, but keep the compiler from knowing it. Otherwise it tests a value once
// and holds each outcome as a lane mask for the whole kernel, which makes scalar registers spill.
// `opaque_scalar` takes a value in a scalar register: an argument, or what `uniform` returns for a
// value that all threads have.
#if defined(__HIP__)
DEVICE u32 uniform(u32 value) { return __builtin_amdgcn_readfirstlane(value); }

DEVICE u32 opaque_scalar(u32 scalar) {
    asm volatile("" : "+s"(scalar));
    return scalar;
}

template <class Word> DEVICE Word opaque_vector(Word value) {
    asm volatile("" : "+v"(value));
    return value;
}

// A scalar that waits in a vector register, until `uniform` takes it back.
DEVICE u32 parked(u32 scalar) { return opaque_vector(scalar); }

// As `opaque_scalar`, for all of a kernel's arguments, which are then loaded again.
template <class Args> DEVICE const Args& reload(const Args&) {
    // Were its address space lost in the asm, every access would be a flat one.
    auto* arguments = (Constant<u32>*)__builtin_amdgcn_kernarg_segment_ptr();
    asm volatile("" : "+s"(arguments));
    return *(const Args*)arguments;
}

// The arguments may lie in the host's memory, so all their 64-byte lines are asked for at once.
// The kernel's parameter would be loaded before that, and might bring a wait of its own.
template <class Args> DEVICE Args prefetched(const Args&) {
    auto* words = (Constant<u32>*)__builtin_amdgcn_kernarg_segment_ptr();
    static_assert(3 * 64 < sizeof(Args) && sizeof(Args) <= 4 * 64);
    auto* unmerged = words;
    asm volatile("" : "+s"(unmerged));
    asm volatile("" ::"s"(unmerged[0]), "s"(unmerged[16]), "s"(unmerged[32]), "s"(unmerged[48]));
    __builtin_amdgcn_sched_barrier(0);
    // A copy, as clang 19 would take the pointers in a reference for flat ones.
    Args copy;
    __builtin_memcpy(&copy, words, sizeof copy);
    return copy;
}
#else
template <class Args> DEVICE const Args& prefetched(const Args& args) { return args; }
template <class Args> DEVICE const Args& reload(const Args& args) { return args; }
DEVICE u32 uniform(u32 value) { return value; }
DEVICE u32 opaque_scalar(u32 scalar) { return scalar; }
DEVICE u32 parked(u32 scalar) { return scalar; }

template <class Word> DEVICE Word opaque_vector(Word value) {
    static_assert(sizeof value == 4);
    asm volatile("" : "+r"(value));
    return value;
}
#endif

template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }
template <class T> DEVICE T greater(T a, T b) { return a < b ? b : a; }
DEVICE u32 divide_up(u32 value, u32 divisor) { return (value + divisor - 1) / divisor; }
DEVICE u32 highest_bit(u32 nonzero) { return 31 - leading_zeros(nonzero); }
