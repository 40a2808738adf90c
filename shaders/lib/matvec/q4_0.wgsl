// Q4_0. A block is an f16 scale and 16 bytes, whose two nibbles lie 16 columns apart.

#import matvec/blocks

const GROUP_GAP = 4u;
const BLOCK_UNITS = 9u;
const BLOCK_QUADS = 8u;

struct Packed {
    scale: vec4<u32>,
    nibbles: Run,
}

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    return Packed(gather(blocks / 2u), load_run(blocks + 1u, piece * WORDS, true));
}

// The high nibbles stay where they are, 16 times too large.
fn group_scale(packed: Packed, piece: u32, group: u32) -> GroupScale {
    let size = half_at(packed.scale, packed.nibbles.places - 1u);
    return GroupScale(size * select(0x1p24f, 0x1p20f, group == 1u), size * -8.0);
}

fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
    return byte_values(word_of(packed.nibbles, word), 0xFu << (4u * group));
}
