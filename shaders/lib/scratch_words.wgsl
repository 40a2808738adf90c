// Scratch, for a kernel that writes single words.

@group(0) @binding(3) var<storage, read_write> scratch: array<u32>;

fn scratch_word(at: u32) -> u32 {
    return scratch[at];
}

fn scratch_quad(at: u32) -> vec4<u32> {
    return vec4(scratch[at], scratch[at + 1u], scratch[at + 2u], scratch[at + 3u]);
}
