// Scratch by the place of a word, under whichever view a kernel has of it.

#if SCRATCH_QUADS
fn scratch_word(at: u32) -> u32 {
    return scratch[at / 4u][at % 4u];
}

fn scratch_quad(at: u32) -> vec4<u32> {
    return scratch[at / 4u];
}
#else
fn scratch_word(at: u32) -> u32 {
#if SCRATCH_ATOMICS
    return atomicLoad(&scratch[at]);
#else
    return scratch[at];
#endif
}

fn scratch_quad(at: u32) -> vec4<u32> {
    return vec4(
        scratch_word(at), scratch_word(at + 1u), scratch_word(at + 2u), scratch_word(at + 3u),
    );
}
#endif
