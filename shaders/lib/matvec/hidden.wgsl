// The head's hidden states. A token past the batch is read as the last one.

#import matvec/blocks

#if NARROW_ELEMENTS
alias HiddenQuad = vec2<u32>;
#else
alias HiddenQuad = vec4<f32>;
#endif

fn load_hidden(token: u32, quad: u32) -> HiddenQuad {
    let first = params.vectors_at * (4u / ELEMENT_BYTES);
    return hidden[first + min(token, params.columns - 1u) * (params.width / 4u) + quad];
}

fn widen_hidden(quad: HiddenQuad) -> vec4<f32> {
#if NARROW_ELEMENTS
    return widen_quad(quad, IS_F16 == 1u);
#else
    return quad;
#endif
}
