// Q8_0. A block is an f16 scale and 32 signed bytes.

#import matvec/blocks

const GROUP_GAP = 8u;
const BLOCK_UNITS = 17u;
const BLOCK_QUADS = 8u;

struct Packed {
    scale: vec4<u32>,
    bytes: Run,
}

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    return Packed(gather(blocks / 2u), load_run(blocks + 1u, piece * WORDS, true));
}

fn group_scale(packed: Packed, piece: u32, group: u32) -> GroupScale {
    let size = half_at(packed.scale, packed.bytes.places - 1u);
    return GroupScale(size * 0x1p24f, size * -128.0);
}

// Flipping the sign bit adds 128.
fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
    return byte_values(word_of(packed.bytes, word) ^ vec4(0x80808080u), 0xFFu);
}
