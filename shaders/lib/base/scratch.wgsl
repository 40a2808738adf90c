// Reading scratch, under whichever view a kernel has of it.

fn scratch_word(at: u32) -> u32 {
#if SCRATCH_QUADS
    return scratch[at / 4u][at % 4u];
#else
#if SCRATCH_ATOMICS
    return atomicLoad(&scratch[at]);
#else
    return scratch[at];
#endif
#endif
}

fn scratch_quad(at: u32) -> vec4<u32> {
#if SCRATCH_QUADS
    return scratch[at / 4u];
#else
    return vec4(
        scratch_word(at), scratch_word(at + 1u), scratch_word(at + 2u), scratch_word(at + 3u),
    );
#endif
}
