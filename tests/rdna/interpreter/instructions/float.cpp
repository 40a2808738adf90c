// Float arithmetic and conversions. RDNA 3.5 and 4 have many of them for scalars too.

#include <cmath>

#include "formula.h"

namespace rdna {
namespace {

int exponent(float value) { return field(to_bits(value), 23, 8); }
bool is_subnormal(float value) { return exponent(value) == 0 && u32(to_bits(value)) << 1 != 0; }
float flushed(float value) { return exponent(value) == 0 ? std::copysign(0.f, value) : value; }

// A NaN loses, and -0 is below +0.
float maximum(float a, float b) {
    if (a == b) return from_bits<float>(to_bits(a) & to_bits(b));
    return b != b || a > b ? a : b;
}

float minimum(float a, float b) { return -maximum(-a, -b); }

// The manuals promise only one unit in the last place, so this is wrong by up to that much. A
// power of two stays exact.
float rough(double exact, float input) {
    float near = flushed(exact);
    if (!std::isnormal(near) || field(to_bits(near), 0, 23) == 0) return near;
    bool goes_across = u32(to_bits(input)) * 0x9E3779B9 >> 31;
    return goes_across ? std::nextafter(near, exact > near ? INFINITY : -INFINITY) : near;
}

template <class T> T saturated(float value) {
    using Limits = std::numeric_limits<T>;
    if (value != value) return 0;
    if (value >= double(Limits::max())) return Limits::max();
    return value <= double(Limits::min()) ? Limits::min() : T(value);
}

// For each source, `op_sel_hi` says that it is an f16, and `op_sel` in which half.
void multiply_add_mixed(Wave& wave, const Instruction& in, Lanes& result) {
    float sources[3][MOST_LANES];
    for (u32 place = 0; place < 3; place++) {
        const Operand& operand = in.operands[place + 1];
        bool is_half = in.op_sel_hi >> place & 1, is_vector = operand.kind == Operand::VECTOR;
        u32 shift = 16 * (in.op_sel >> place & 1), scalar = 0;
        if (!is_vector) scalar = wave.scalar<u32>(operand);
        if (operand.kind == Operand::FLOAT) is_half = false;
        wave.each_lane([&](u32 lane) {
            u32 word = is_vector ? wave.vector(operand.first)[lane] : scalar;
            float value = is_half ? float(from_bits<f16>(word >> shift)) : from_bits<float>(word);
            value = operand.is_absolute ? std::abs(value) : value;
            sources[place][lane] = operand.is_negated ? -value : value;
        });
    }
    auto& [a, b, c] = sources;
    wave.each_lane([&](u32 l) { result.low[l] = to_bits(std::fma(a[l], b[l], c[l])); });
}

template <u32 SHIFT> void multiply_add_to_half(Wave& wave, const Instruction& in, Lanes& result) {
    multiply_add_mixed(wave, in, result);
    const u32* old = wave.vector(in.operands[0].first);
    wave.each_lane([&](u32 lane) {
        u32 half = to_bits(f16(from_bits<float>(result.low[lane])));
        result.low[lane] = half << SHIFT | (old[lane] & ~(0xFFFFu << SHIFT));
    });
}

// Division is three instructions around Newton's method. The first scales the numerator or the
// denominator, whichever `value` is, so that no step is subnormal. It gives the power of two, and
// whether the quotient then needs scaling back.
std::pair<int, bool> division_scale(float value, float denominator, float numerator) {
    auto is_tiny = [](double exact) { return std::abs(exact) < 0x1p-126; };
    bool has_tiny_inverse = is_tiny(1.0 / denominator);
    bool has_tiny_quotient = is_tiny(double(numerator) / denominator);
    if (exponent(numerator) - exponent(denominator) >= 96)
        return {64 * (value == denominator), true};
    if (is_subnormal(denominator)) return {64, false};
    if (has_tiny_inverse && has_tiny_quotient) return {-64 * (value == denominator), true};
    if (has_tiny_inverse) return {-64, false};
    if (has_tiny_quotient) return {64 * (value == numerator), true};
    return {64 * (exponent(numerator) <= 23), false};
}

void scale_for_division(Wave& wave, const Instruction& in) {
    Lanes spare[3], result;
    Source<float> value(wave, in, 2, true, spare[0]), below(wave, in, 3, false, spare[1]);
    Source<float> above(wave, in, 4, false, spare[2]);
    LaneMask is_scaled = 0;
    FOR_SET_BITS(lane, wave.exec()) {
        auto [power, needs_undoing] = division_scale(value[lane], below[lane], above[lane]);
        bool has_zero = below[lane] == 0 || above[lane] == 0;
        result.low[lane] = to_bits(has_zero ? NAN : std::ldexp(value[lane], power));
        is_scaled |= LaneMask(needs_undoing && !has_zero) << lane;
    }
    write_result(wave, in, result);
    wave.set_scalar(in.operands[1], is_scaled);
}

// The manuals give one power here, and one too few above. These are the ones that make LLVM's
// sequence round correctly, which `checks.cpp` holds them to.
void finish_division(Wave& wave, const Instruction& in, Lanes& result) {
    Lanes spare[3];
    Source<float> a(wave, in, 1, true, spare[0]), b(wave, in, 2, false, spare[1]);
    Source<float> c(wave, in, 3, false, spare[2]);
    FOR_SET_BITS(lane, wave.exec()) {
        float sum = std::fma(a[lane], b[lane], c[lane]);
        if (wave.mask_at(VCC) >> lane & 1) {
            long double exact = (long double)a[lane] * b[lane] + c[lane];
            sum = std::ldexp(exact, exponent(c[lane]) > 127 ? 64 : -64);
        }
        result.low[lane] = to_bits(sum);
    }
}

float fixed_quotient(float quotient, float denominator, float numerator) {
    auto is_special = [](float value) { return value == 0 || !std::isfinite(value); };
    float sign = std::copysign(1.f, denominator) * std::copysign(1.f, numerator);
    if (is_special(denominator) || is_special(numerator)) return numerator / denominator;
    if (exponent(numerator) - exponent(denominator) < -150) return 0 * sign;
    return std::copysign(std::isnan(quotient) ? INFINITY : quotient, sign);
}

}  // namespace

void define_float(Definitions& all) {
    auto define = [&](const std::string& name, auto formula) {
        all["v_" + name] = vector(formula);
        all["s_" + name] = scalar(formula);
    };
    define("add_f32", [](float a, float b) { return a + b; });
    define("sub_f32", [](float a, float b) { return a - b; });
    define("mul_f32", [](float a, float b) { return a * b; });
    define("min_f32", [](float a, float b) { return minimum(a, b); });
    define("max_f32", [](float a, float b) { return maximum(a, b); });
    all["v_subrev_f32"] = vector([](float a, float b) { return b - a; });
    all["v_min3_f32"] = vector([](float a, float b, float c) { return minimum(minimum(a, b), c); });
    all["v_max3_f32"] = vector([](float a, float b, float c) { return maximum(maximum(a, b), c); });
    all["v_minmax_f32"] =
        vector([](float a, float b, float c) { return maximum(minimum(a, b), c); });
    all["v_maxmin_f32"] =
        vector([](float a, float b, float c) { return minimum(maximum(a, b), c); });
    all["v_ldexp_f32"] = vector([](float a, i32 power) { return std::ldexp(a, power); });

    // These differ only in where a constant may stand.
    for (const char* name : {"fma_f32", "fmaak_f32", "fmamk_f32", "fmac_f32"}) {
        define(name, [](float a, float b, float c) { return std::fma(a, b, c); });
    }
    all["v_fmac_f32"].accumulates = all["s_fmac_f32"].accumulates = true;
    all["v_fma_mix_f32"] = {.run = run_vector, .compute = multiply_add_mixed, .reads_op_sel = true};
    all["v_fma_mixlo_f16"] = {
        .run = run_vector, .compute = multiply_add_to_half<0>, .reads_op_sel = true};
    all["v_fma_mixhi_f16"] = {
        .run = run_vector, .compute = multiply_add_to_half<16>, .reads_op_sel = true};

    define("floor_f32", [](float a) { return std::floor(a); });
    define("ceil_f32", [](float a) { return std::ceil(a); });
    define("trunc_f32", [](float a) { return std::trunc(a); });
    all["v_fract_f32"] =
        vector([](float a) { return std::min(a - std::floor(a), 0x1.fffffep-1f); });
    define("rndne_f32", [](float a) { return std::nearbyint(a); });

    define("exp_f32", [](float a) { return rough(std::exp2(double(flushed(a))), a); });
    define("log_f32", [](float a) { return rough(std::log2(double(flushed(a))), a); });
    define("sqrt_f32", [](float a) { return rough(std::sqrt(double(flushed(a))), a); });
    // Both compilers' integer division rests on this one being correctly rounded.
    define("rcp_f32", [](float a) { return flushed(1 / flushed(a)); });
    all["v_rcp_iflag_f32"] = all["v_rcp_f32"];

    all["v_div_scale_f32"] = {scale_for_division};
    all["v_div_fmas_f32"] = {.run = run_vector, .compute = finish_division, .reads_vcc = true};
    all["v_div_fixup_f32"] =
        vector([](float a, float b, float c) { return fixed_quotient(a, b, c); });

    define("cvt_f32_u32", [](u32 a) { return float(a); });
    define("cvt_f32_i32", [](i32 a) { return float(a); });
    define("cvt_u32_f32", [](float a) { return saturated<u32>(a); });
    define("cvt_i32_f32", [](float a) { return saturated<i32>(a); });
    define("cvt_f32_f16", [](f16 a) { return float(a); });
    define("cvt_f16_f32", [](float a) { return f16(a); });
    all["v_pack_b32_f16"] = vector([](f16 a, f16 b) { return u32(to_bits(a) | to_bits(b) << 16); });
    all["s_cvt_hi_f32_f16"] = scalar([](u32 a) { return float(from_bits<f16>(a >> 16)); });
    all["v_cvt_f32_ubyte0"] = vector([](u32 a) { return float(field(a, 0, 8)); });
    all["v_cvt_f32_ubyte1"] = vector([](u32 a) { return float(field(a, 8, 8)); });
    all["v_cvt_f32_ubyte2"] = vector([](u32 a) { return float(field(a, 16, 8)); });
    all["v_cvt_f32_ubyte3"] = vector([](u32 a) { return float(field(a, 24, 8)); });
}

}  // namespace rdna
