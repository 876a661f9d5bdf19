#include "runner/catch2_adapter.hpp"

#include <catch2/catch_session.hpp>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "runner/child.hpp"

namespace hipsweep {
namespace {

using nlohmann::json;

int cases_started = 0;
int cases_skipped = 0;

std::string setting(const char* name, const std::string& otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

json ask_runner(const json& request) {
  static const std::string build = setting("HIPSWEEP_BUILD_DIR", ".");
  static Child runner({build + "/src/runner/hipsweep-runner", build, "--known",
                       setting("HIPSWEEP_KNOWN", build + "/generated/known.json")});
  runner.send(request.dump());
  while (const std::optional<std::string> line = runner.receive()) {
    json answer = json::parse(*line);
    if (!answer.contains("progress")) return answer;
  }
  return {{"error", "no runner answers in " + build + "; set HIPSWEEP_BUILD_DIR to a build"}};
}

std::string describe(const json& record) {
  std::string text = record.at("verdict").get<std::string>() + ": ";
  text += record.value("reason",
                       record.at("wrong").dump() + " wrong of " + record.at("checked").dump());
  const bool is_new = record.at("new");
  for (const json& example : record.at(is_new ? "unexplained_examples" : "examples")) {
    text += "\n" + example.value("text", "") + "\n  replay: " + example.value("replay", "");
    if (!is_new) break;
  }
  for (const json& finding : record.at("findings")) {
    text += "\nknown: " + finding.at("cause").get<std::string>();
  }
  for (const json& id : record.at("stale")) {
    text += "\nstale: the witness of the known finding " + id.dump() + " now passes";
  }
  for (const json& id : record.value("fixed", json::array())) {
    text += "\nfixed: the known finding " + id.dump();
  }
  return text;
}

}  // namespace

void check_cell(const char* unit, const char* cell) {
  ++cases_started;
  const json answer = ask_runner({{"op", "run"},
                                  {"unit", unit},
                                  {"cell", cell},
                                  {"level", setting("HIPSWEEP_LEVEL", "quick")}});
  if (answer.contains("error")) FAIL(answer.at("error").get<std::string>());
  const json& record = answer.at("record");
  const std::string verdict = record.at("verdict");
  if (record.at("new")) FAIL(describe(record));
  if (verdict == "unsupported" || verdict == "not-run") {
    ++cases_skipped;
    SKIP(describe(record));
  }
  if (verdict != "pass" || record.contains("fixed")) WARN(describe(record));
  SUCCEED();
}

}  // namespace hipsweep

// Catch2 gives 4 both for four failures and for "all skipped"; Meson wants 77 for the latter.
int main(int count, char** words) {
  const int status = Catch::Session().run(count, words);
  if (hipsweep::cases_started != 0 && hipsweep::cases_skipped == hipsweep::cases_started) return 77;
  return status == 0 ? 0 : 1;
}
