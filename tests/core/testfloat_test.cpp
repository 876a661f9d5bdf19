// The reference against output of Berkeley TestFloat, in the folder that HIPSWEEP_VECTORS names.
// A line of a file holds the operands and then the result, as hexadecimal bit patterns.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "rules.hpp"

namespace hipsweep::test {
namespace {

// Files are named as f16_add, f32_mulAdd or f64_to_f16_rz.
Rule rule_of(const std::string& name) {
  const std::map<std::string, Format> formats{
      {"f16", half}, {"bf16", bf16}, {"f32", binary32()}, {"f64", binary64()}, {"i32", int32}};
  const std::map<std::string, std::pair<Reference, int>> operations{
      {"add", {Reference::add, 2}},   {"mul", {Reference::mul, 2}},
      {"div", {Reference::div, 2}},   {"mulAdd", {Reference::fma, 3}},
      {"sqrt", {Reference::sqrt, 1}}, {"to", {Reference::convert, 1}}};
  const std::map<std::string, Rounding> roundings{
      {"rn", modes[0]}, {"rz", modes[1]}, {"rd", modes[2]}, {"ru", modes[3]}};
  std::vector<std::string> words;
  std::istringstream stream(name);
  for (std::string word; std::getline(stream, word, '_');) words.push_back(word);
  const auto [reference, arity] = operations.at(words.at(1));
  const bool converts = reference == Reference::convert;
  return rule_for(reference, arity, formats.at(words[0]), formats.at(words.at(converts ? 2 : 0)),
                  roundings.at(converts ? words.at(3) : "rn"));
}

TEST_CASE("the reference agrees with TestFloat", "[.testfloat]") {
  const char* const folder = std::getenv("HIPSWEEP_VECTORS");
  if (folder == nullptr) {
    std::puts("NOT RUN: set HIPSWEEP_VECTORS to a folder of Berkeley TestFloat's output");
    std::exit(77);  // which Meson counts as a skipped test
  }
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".txt") continue;
    ++files;
    const Rule rule = rule_of(entry.path().stem());
    std::ifstream stream(entry.path());
    int lines = 0;
    for (std::string line; std::getline(stream, line); ++lines) {
      std::istringstream words(line);
      u64 in[3] = {};
      u64 result = 0;
      for (int k = 0; k < rule.arity; ++k) words >> std::hex >> in[k];
      words >> result;
      if (!words || want(rule, in[0], in[1], in[2]) != rule.result.canonical(result)) {
        FAIL(entry.path().filename() << ": " << line);
      }
    }
    CHECK(lines > 0);
  }
  CHECK(files > 0);
}

}  // namespace
}  // namespace hipsweep::test
