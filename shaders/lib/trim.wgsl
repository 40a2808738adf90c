// Trims a shortlist to exactly its best k, in column order. A thread holds HELD entries in a row.

#import list
#import marks
#import held

// It calls the kernel's `keep_entry(slot, key, column)` for each, once all have been read.
fn trim_list(count: u32, k: u32) {
    var keys = Held();
    var columns = Held();
#unroll i HELD
    if (thread * HELD + i < count) {
        columns[i] = list_columns[thread * HELD + i];
        keys[i] = load_key(columns[i]);
    }
#endunroll
    var cut = Cut(KEY_PADDING, 0u);
    if (count > k) {
        cut = cut_held(held_window(keys, HELD, KEY_PADDING), keys, HELD, k, k);
    }
    var marks = Marks(0u);
#unroll i HELD
    marks |= mark(keys[i], cut, i);
#endunroll
    let placement = place_marks(marks, cut, vec2(0u));
    var slot = placement.first_slot;
#unroll i HELD
    if ((placement.chosen & (1u << i)) != 0u) {
        keep_entry(slot, keys[i], columns[i]);
        slot++;
    }
#endunroll
}
