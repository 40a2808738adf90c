// F16 and BF16. A block is eight weights, which have no scale. Places count 16 bytes.

#import matvec/blocks

const GROUP_GAP = 2u;
const BLOCK_UNITS = 1u;
const BLOCK_QUADS = 2u;

alias Packed = array<vec4<u32>, 4>;

fn load_piece(blocks: vec4<u32>, piece: u32) -> Packed {
    return Packed(weights[blocks.x], weights[blocks.y], weights[blocks.z], weights[blocks.w]);
}

fn group_scale(packed: Packed, piece: u32, group: u32) -> GroupScale {
    return GroupScale(vec4(1.0), vec4(0.0));
}

fn values_of(packed: Packed, piece: u32, word: u32, group: u32) -> mat4x4<f32> {
    var rows: mat4x4<f32>;
#unroll row 4
    rows[row] = widen_quad(select(packed[row].xy, packed[row].zw, word == 1u), F16_WEIGHTS == 1u);
#endunroll
    return transpose(rows);
}
