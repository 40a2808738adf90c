// Trims a shortlist to exactly its best k, in column order. A thread holds HELD entries in a row.

#import entries
#import marks

const ANY_ORDER = false;

// It calls the kernel's `keep_entry(slot, key, column)` for each, once all have been read.
fn trim_list(count: u32, k: u32) {
    let own = load_entries(thread * HELD, 1u, count);
    var cut = Cut(KEY_PADDING, 0u);
    if (count > k) {
        cut = cut_held(held_window(own.keys, HELD, KEY_PADDING), own.keys, HELD, k, k);
    }
    var marks = Marks(0u);
#unroll i HELD
    marks |= mark(own.keys[i], cut, i);
#endunroll
    let placement = place_marks(marks, cut, vec2(0u));
    var slot = placement.first_slot;
#unroll i HELD
    if ((placement.chosen & (1u << i)) != 0u) {
        keep_entry(slot, own.keys[i], own.columns[i]);
        slot++;
    }
#endunroll
}
