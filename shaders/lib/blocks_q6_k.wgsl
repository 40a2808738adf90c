// Q6_K. A block is 128 bytes of nibbles, 64 of the upper two bits, a signed scale for each 16
// weights, and an f16 unit for the scales. Each half of those arrays serves half of the block, in
// which a byte's two nibbles lie 64 columns apart.

#import blocks_halves

const GROUP_GAP = 16u;
const BLOCK_UNITS = 105u;
const BLOCK_QUADS = 64u;

struct Packed {
    unit: vec4<u32>,
    scales: array<vec4<u32>, 2>,
    nibbles: array<vec4<u32>, WORDS>,
    upper_bits: array<vec4<u32>, WORDS>,
}

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    let first = piece * WORDS;
    let scales = blocks + 96u + first / 16u * 4u + first / 8u % 2u;
    return Packed(
        load_half(blocks + 104u),
        array(load_half(scales), load_half(scales + 2u)),
        load_words(blocks + 2u * first),
        load_words(blocks + 64u + 2u * (first / 16u * 8u + first % 8u)),
    );
}

fn step_of(packed: Packed, piece: u32, group: u32) -> Step {
    let pair = select(packed.scales[0], packed.scales[1], group == 1u);
    let scale = bitcast<vec4<i32>>(pair << vec4(24u - piece * WORDS / 4u % 2u * 8u)) >> vec4(24u);
    let size = low_halves(packed.unit) * vec4<f32>(scale);
    return Step(size * 0x1p24f, size * -32.0);
}

fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
    let low = (packed.nibbles[word] >> vec4(4u * group)) & vec4(0x0F0F0F0Fu);
    let pairs = packed.upper_bits[word] >> vec4(piece * WORDS / 8u % 2u * 2u);
    let high = (pairs << vec4(4u - 4u * group)) & vec4(0x30303030u);
    return byte_values(low | high, 0xFFu);
}
