#include "oracle/math_table.hpp"

#include <algorithm>
#include <list>
#include <stdexcept>

#include "oracle/real.hpp"

namespace hipsweep {
namespace {

using Function = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

// IEEE 754 gives -Inf at -0, where MPFR gives +Inf.
int reciprocal_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) != 0 ? mpfr_ui_div(result, 1, x, mode) : mpfr_rec_sqrt(result, x, mode);
}

Function function_of(Reference reference) {
  using enum MathReference;
  switch (static_cast<MathReference>(reference)) {
    case sin: return mpfr_sin;
    case cos: return mpfr_cos;
    case tanh: return mpfr_tanh;
    case exp: return mpfr_exp;
    case exp2: return mpfr_exp2;
    case exp10: return mpfr_exp10;
    case log: return mpfr_log;
    case log2: return mpfr_log2;
    case log10: return mpfr_log10;
    case rsqrt: return reciprocal_root;
    case ceil: return mpfr_rint_ceil;
    case floor: return mpfr_rint_floor;
    case trunc: return mpfr_rint_trunc;
    case rint: return mpfr_rint_roundeven;
  }
  throw std::logic_error("only a math function has a table");
}

struct Table {
  Reference name;
  Format from;
  Format to;
  std::vector<u16> results;
};

}  // namespace

const std::vector<u16>& math_table(Reference name, const Format& from, const Format& to) {
  static std::list<Table> made;
  const auto found = std::ranges::find_if(made, [&](const Table& table) {
    return table.name == name && table.from == from && table.to == to;
  });
  if (found != made.end()) return found->results;

  const Function function = function_of(name);
  std::vector<u16> results;
  Real result(to.precision() + 4);
  for (u64 bits = 0; bits <= from.mask(); ++bits) {
    result.round_to_odd(function(result.get(), Real(from, bits).get(), MPFR_RNDZ));
    results.push_back(encode_floating(to, result, Rounding::ties_to_even, false));
  }
  return made.emplace_back(Table{name, from, to, std::move(results)}).results;
}

}  // namespace hipsweep
