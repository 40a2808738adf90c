// Q6_K. A block is 128 bytes of nibbles, 64 of the upper two bits, a signed scale for each 16
// weights, and an f16 unit for the scales. Each half of those arrays serves half of the block, in
// which a byte's two nibbles lie 64 columns apart.

#import matvec/blocks

const GROUP_GAP = 16u;
const BLOCK_UNITS = 105u;
const BLOCK_QUADS = 64u;

struct Packed {
    unit: vec4<u32>,
    scales: array<vec4<u32>, 2>,
    nibbles: Run,
    upper_bits: Run,
}

// Of the piece's first group. The second's is a word later.
fn scale_bytes(blocks: vec4<u32>, piece: u32) -> vec4<u32> {
    let first = piece * WORDS;
    return 2u * blocks + 192u + first / 16u * 8u + first / 4u % 4u;
}

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    let first = piece * WORDS;
    let scales = scale_bytes(blocks, piece) / 4u;
    return Packed(
        gather(blocks / 2u + 52u),
        array(gather(scales), gather(scales + 1u)),
        load_run(blocks, first, false),
        load_run(blocks, 32u + first / 16u * 8u + first % 8u, false),
    );
}

fn group_scale(packed: Packed, piece: u32, group: u32) -> GroupScale {
    let blocks = packed.nibbles.places;
    let to_top = 24u - scale_bytes(blocks, piece) % 4u * 8u;
    let scale = bitcast<vec4<i32>>(select(packed.scales[0], packed.scales[1], group == 1u) << to_top);
    let size = half_at(packed.unit, blocks) * vec4<f32>(scale >> vec4(24u));
    return GroupScale(size * 0x1p24f, size * -32.0);
}

fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
    let bits = word_of(packed.upper_bits, word);
    let skipped = piece * WORDS / 8u % 2u * 2u;
    let high = select(bits * (16u >> skipped), bits >> vec4(skipped), group == 1u);
    return byte_values(join_nibbles(word_of(packed.nibbles, word) >> vec4(4u * group), high), 0x3Fu);
}
