// Q6_K. A block is 128 bytes of nibbles, 64 of the upper two bits, a signed scale for each 16
// weights, and an f16 unit for the scales. Each half of those arrays serves half of the block, in
// which a byte's two nibbles lie 64 columns apart.

#import matvec/blocks

const GROUP_GAP = 16u;
const BLOCK_UNITS = 105u;
const BLOCK_QUADS = 64u;

struct Packed {
    unit: vec4<u32>,
    // Each in the top byte.
    scales: array<vec4<u32>, 2>,
    nibbles: array<vec4<u32>, WORDS>,
    upper_bits: array<vec4<u32>, WORDS>,
}

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    let first = piece * WORDS;
    let scale_byte = 2u * blocks + 192u + first / 16u * 8u + first / 4u % 4u;
    let to_top = 24u - scale_byte % 4u * 8u;
    return Packed(
        load_half(blocks, 52u),
        array(gather(scale_byte / 4u) << to_top, gather(scale_byte / 4u + 1u) << to_top),
        load_words(blocks, first, false),
        load_words(blocks, 32u + first / 16u * 8u + first % 8u, false),
    );
}

fn group_scale(packed: Packed, piece: u32, group: u32) -> GroupScale {
    let scale = bitcast<vec4<i32>>(select(packed.scales[0], packed.scales[1], group == 1u));
    let size = low_halves(packed.unit) * vec4<f32>(scale >> vec4(24u));
    return GroupScale(size * 0x1p24f, size * -32.0);
}

fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
    let bits = packed.upper_bits[word];
    let skipped = piece * WORDS / 8u % 2u * 2u;
    let high = select(bits * (16u >> skipped), bits >> vec4(skipped), group == 1u);
    return byte_values(join_nibbles(packed.nibbles[word] >> vec4(4u * group), high), 0x3Fu);
}
