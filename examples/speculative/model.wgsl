// A stand-in for a model's layers, whose hidden state depends on the last two tokens.

const WIDTH = 256u;
const NONE = 0xFFFFFFFFu;

// The text's last token, and the one before it.
@group(0) @binding(0) var<storage, read_write> recent: vec2<u32>;
// For `forward` the draft, and for `advance` the sampler's tokens.
@group(0) @binding(1) var<storage, read> tokens: array<u32>;
@group(0) @binding(2) var<storage, read> embeddings: array<f32>;
@group(0) @binding(3) var<storage, read_write> hidden: array<f32>;

fn token_at(place: u32) -> u32 {
    if (place < 2u) {
        return recent[1u - place];
    }
    return tokens[place - 2u];
}

// Row 0 follows the text, and each later row one more token of the draft.
@compute @workgroup_size(WIDTH)
fn forward(@builtin(workgroup_id) row: vec3<u32>, @builtin(local_invocation_index) i: u32) {
    let last = embeddings[token_at(row.x + 1u) * WIDTH + i];
    let before = embeddings[token_at(row.x) * WIDTH + i];
    hidden[row.x * WIDTH + i] = last + 0.125 * before;
}

// The sampler leaves NONE in the rows after a rejected draft.
@compute @workgroup_size(1)
fn advance() {
    for (var row = 0u; row < arrayLength(&tokens) && tokens[row] != NONE; row++) {
        recent = vec2(tokens[row], recent.x);
    }
}
