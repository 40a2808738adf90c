// Two sums of wide values over the workgroup, behind one barrier.

#import workgroup/reduce_scan
#import softmax/mass

// Each value is under 2⁶³, and the sums are modulo 2⁶⁴.
fn workgroup_add_wides(first: Wide, second: Wide) -> array<Wide, 2> {
    let sums = workgroup_add_six(array(mass_pieces(first), mass_pieces(second)));
    return array(join_pieces(sums[0]), join_pieces(sums[1]));
}
