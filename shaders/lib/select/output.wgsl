// Top-k's output: k slots a row, which the host checked against the bindings.

#import load/row

fn write_value(slot: u32, column: u32) {
    if (params.values_at == NONE) {
        return;
    }
    var bits = INFINITY_BITS | (SIGN_BIT ^ FLIP);
    if (column != NONE) {
        bits = load_bits(column);
    }
    let element = params.values_at + row.index * params.k + slot;
    if (PER_WORD == 1u) {
        atomicStore(&values[element], bits);
    } else {
        // The word's other half may belong to another workgroup, or to the caller.
        let shift = element % 2u * 16u;
        atomicAnd(&values[element / 2u], ~(0xFFFFu << shift));
        atomicOr(&values[element / 2u], bits << shift);
    }
}

fn index_place(slot: u32) -> u32 {
    return params.indices_at + row.index * params.k + slot;
}

fn write_entry(slot: u32, column: u32) {
    indices[index_place(slot)] = column;
    write_value(slot, column);
}
