// WMMA: a wave's product of two 16 × 16 matrices of f16, added to one of f32. A lane holds a part
// of row `lane % 16` of A, and of that column of B and of the sums.

#include <cmath>

#include "formula.h"

namespace rdna {
namespace {

using Matrix = std::array<std::array<double, 16>, 16>;

// On RDNA 4, each row of 16 lanes has a run of a matrix's other index. This is where it starts.
u32 first_of_run(u32 lane) { return lane / 16 % 2 * 8 + lane / 32 * 4; }

// On RDNA 3, every row of lanes has the whole operand, and the manual requires that they agree.
Matrix read_operand(Wave& wave, const Operand& operand) {
    bool is_shared = wave.grid->family == Family::RDNA4;
    Matrix matrix;
    for (u32 word = 0; word < operand.count; word++) {
        const u32* pairs = wave.vector(operand.first + word);
        for (u32 lane = 0; lane < wave.lanes; lane++) {
            if (!is_shared && lane >= 16) {
                if (pairs[lane] != pairs[lane % 16]) FAIL("has another operand in lane %u", lane);
                continue;
            }
            double* to = &matrix[lane % 16][(is_shared ? first_of_run(lane) : 0) + 2 * word];
            to[0] = float(from_bits<f16>(pairs[lane])),
            to[1] = float(from_bits<f16>(pairs[lane] >> 16));
        }
    }
    return matrix;
}

// The manuals do not say how a sum is rounded. Towards zero, errors add up the most.
float truncated(double exact) {
    float near = exact;
    return std::abs(near) > std::abs(exact) ? std::nextafter(near, 0.f) : near;
}

void multiply_matrices(Wave& wave, const Instruction& in) {
    if (wave.exec() != low_bits(wave.lanes)) fail_for_idle_lane(std::countr_one(wave.exec()));
    Matrix a = read_operand(wave, in.operands[1]), b = read_operand(wave, in.operands[2]);
    const Operand &to = in.operands[0], &added = in.operands[3];
    u32 sums[8][MOST_LANES];
    for (u32 word = 0; word < to.count; word++) {
        for (u32 lane = 0; lane < wave.lanes; lane++) {
            u32 row = wave.grid->family == Family::RDNA4 ? first_of_run(lane) + word
                                                         : word * (wave.lanes / 16) + lane / 16;
            double sum = added.kind == Operand::VECTOR
                ? from_bits<float>(wave.vector(added.first + word)[lane])
                : wave.scalar<float>(added);
            for (u32 k = 0; k < 16; k++) sum += a[row][k] * b[lane % 16][k];
            sums[word][lane] = to_bits(truncated(sum));
        }
    }
    for (u32 word = 0; word < to.count; word++) {
        std::memcpy(wave.vector(to.first + word), sums[word], 4 * wave.lanes);
        wave.written[to.first + word] = wave.exec();
    }
}

}  // namespace

void define_matrix(Definitions& all) {
    all["v_wmma_f32_16x16x16_f16"] = {.run = multiply_matrices, .reads_op_sel = true};
}

}  // namespace rdna
