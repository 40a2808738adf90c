// WGSL lets a barrier sit only under conditions that it can prove the same for every thread, and it
// trusts nothing that a thread reads from memory that may be written. Vulkan needs no proof.

#if PORTABLE
var<workgroup> uniform_cell: u32;

// A word that every thread holds already. It takes two barriers.
fn uniform_word(is_first_thread: bool, word: u32) -> u32 {
    if (is_first_thread) {
        uniform_cell = word;
    }
    return workgroupUniformLoad(&uniform_cell);
}
#else
fn uniform_word(is_first_thread: bool, word: u32) -> u32 {
    return word;
}
#endif
