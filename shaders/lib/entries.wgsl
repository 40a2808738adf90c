// A list's entries in registers, HELD for each thread. Past the list's end they are padding.

#import list
#import held

struct Entries {
    keys: Held,
    columns: Held,
}

fn load_entries(first: u32, gap: u32, count: u32) -> Entries {
    var own = Entries();
#unroll i HELD
    if (first + i * gap < count) {
        own.columns[i] = list_columns[first + i * gap];
        own.keys[i] = load_key(own.columns[i]);
    }
#endunroll
    return own;
}
