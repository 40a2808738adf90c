#include "families.h"

namespace rdna {

const Definitions& definitions() {
    static const Definitions& all = *[] {
        auto* all = new Definitions;
        for (auto define : {define_scalar, define_control, define_vector_integer, define_float,
                 define_compare, define_cross_lane, define_matrix, define_lds, define_global}) {
            define(*all);
        }
        return all;
    }();
    return all;
}

}  // namespace rdna
