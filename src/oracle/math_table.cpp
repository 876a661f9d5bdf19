#include "oracle/math_table.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "oracle/real.hpp"

namespace hipsweep {
namespace {

using Function = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

// IEEE 754 gives -Inf at -0, where MPFR gives +Inf.
int reciprocal_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) != 0 ? mpfr_ui_div(result, 1, x, mode) : mpfr_rec_sqrt(result, x, mode);
}

const std::map<std::string, Function>& functions() {
  static const std::map<std::string, Function> by_name{
      {"sin", mpfr_sin},          {"cos", mpfr_cos},
      {"tanh", mpfr_tanh},        {"exp", mpfr_exp},
      {"exp2", mpfr_exp2},        {"exp10", mpfr_exp10},
      {"log", mpfr_log},          {"log2", mpfr_log2},
      {"log10", mpfr_log10},      {"rsqrt", reciprocal_root},
      {"ceil", mpfr_rint_ceil},   {"floor", mpfr_rint_floor},
      {"trunc", mpfr_rint_trunc}, {"rint", mpfr_rint_roundeven}};
  return by_name;
}

struct Table {
  std::string name;
  Format from;
  Format to;
  std::vector<u16> results;
};

}  // namespace

bool is_math_function(const std::string& name) { return functions().contains(name); }

const std::vector<u16>& math_table(const std::string& name, const Format& from, const Format& to) {
  static std::list<Table> made;
  const auto found = std::ranges::find_if(made, [&](const Table& table) {
    return table.name == name && table.from == from && table.to == to;
  });
  if (found != made.end()) return found->results;

  const Function function = functions().at(name);
  std::vector<u16> results;
  Real result(to.precision() + 4);
  for (u64 bits = 0; bits <= from.mask(); ++bits) {
    result.round_to_odd(function(result.get(), Real(from, bits).get(), MPFR_RNDZ));
    results.push_back(encode_floating(to, result, Rounding::ties_to_even, false));
  }
  return made.emplace_back(Table{name, from, to, std::move(results)}).results;
}

}  // namespace hipsweep
