// A tournament, for a small k in many short rows. A quad takes a row, and each of its threads keeps
// the best key that is left in each of its OCTETS octets. A round finds the first octet with the
// best of those, and the quad reads it again, two keys a thread, for the winner and the octet's
// next best.
//
// A row has at most OCTETS chunks. No column past its end is read. A row past the batch's is read
// as the last one, and writes nothing.

#import workgroup/subgroup
#import select/output

// Inverted, the lowest place is the largest, and 0 stands for NONE.
fn first_in_quad(place: u32) -> u32 {
    return ~quad_max(~place);
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let index = invocation.group.y * (THREADS / 4u) + thread / 4u;
    let row = open_row(min(index, params.part_rows - 1u));
    let member = thread % 4u;

    // Four loads are in flight at a time.
    var best_left: array<u32, OCTETS>;
#unroll batch BATCHES
    var raw: array<RawOctet, 4>;
#unroll i 4
    raw[i] = fetch_octet(row, 4u * (4u * batch + i) + member);
#endunroll
#unroll i 4
    const step = 4u * batch + i;
    best_left[step] = octet_max(decode_octet(row, raw[i], 4u * step + member));
#endunroll
#endunroll

    // The last winner. Only what ranks after it is left.
    var last_key = KEY_MAX;
    var last_column = 0u;
    for (var slot = 0u; slot < params.k; slot++) {
        var best = KEY_PADDING;
#unroll i OCTETS
        best = max(best, best_left[i]);
#endunroll
        best = quad_max(best);
        var own_octet = NONE;
#unroll i OCTETS
        const step = OCTETS - 1u - i;
        own_octet = select(own_octet, 4u * step + member, best_left[step] == best);
#endunroll
        let octet = first_in_quad(own_octet);

        let columns = 8u * octet + 2u * member + vec2(0u, 1u);
        var keys = vec2(KEY_PADDING);
        if (columns.x < row.length) {
            keys = vec2(load_key(row, columns.x), load_key(row, min(columns.y, row.length - 1u)));
            keys.y = select(KEY_PADDING, keys.y, columns.y < row.length);
        }
        let is_untaken = (vec2(best) != vec2(last_key)) | (columns > vec2(last_column));
        let candidates = select(vec2(NONE), columns, (keys == vec2(best)) & is_untaken);
        last_column = first_in_quad(min(candidates.x, candidates.y));
        last_key = best;

        let is_left = keys < vec2(best) + vec2<u32>(columns > vec2(last_column));
        let left = select(vec2(KEY_PADDING), keys, is_left);
        let next = quad_max(max(left.x, left.y));
#unroll i OCTETS
        best_left[i] = select(best_left[i], next, 4u * i + member == octet);
#endunroll
        if ((member == 0u) & (index < params.part_rows)) {
            write_entry_alone(row, slot, select(last_column, NONE, best == KEY_PADDING));
        }
    }
}
