// Scratch, for a kernel whose workgroups add to the same words.

@group(0) @binding(3) var<storage, read_write> scratch: array<atomic<u32>>;

fn scratch_word(at: u32) -> u32 {
    return atomicLoad(&scratch[at]);
}

fn scratch_quad(at: u32) -> vec4<u32> {
    return vec4(
        scratch_word(at), scratch_word(at + 1u), scratch_word(at + 2u), scratch_word(at + 3u),
    );
}
