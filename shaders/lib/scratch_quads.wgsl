// Scratch, for a kernel that reads and writes 16 bytes at a time.

@group(0) @binding(3) var<storage, read_write> scratch: array<vec4<u32>>;

fn scratch_word(at: u32) -> u32 {
    return scratch[at / 4u][at % 4u];
}

fn scratch_quad(at: u32) -> vec4<u32> {
    return scratch[at / 4u];
}
