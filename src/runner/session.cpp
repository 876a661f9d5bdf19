#include "runner/session.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "rule/relaxation.hpp"
#include "runner/amd_modules.hpp"
#include "runner/errors.hpp"

namespace hipsweep {
namespace {

std::string shell_word(const std::string& word) {
  constexpr auto plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

Session::Session(std::filesystem::path build_dir, int device)
    : build_dir_(std::move(build_dir)),
      ordinal_(device),
      toolchain_(read_json(build_dir_ / "toolchain.json")) {}

Cell Session::cell(const std::string& unit, const std::string& id) {
  if (unit != unit_) {
    unit_.clear();
    descriptors_.clear();
    manifest_ = read_json(build_dir_ / "generated" / (unit + ".json"));
    built_ = read_json(build_dir_ / "generated" / (unit + ".built.json"));
    for (const Json& row : manifest_.at("cells")) descriptors_[row.at("cell")] = &row;
    unit_ = unit;
  }
  if (!descriptors_.contains(id) || !built_.at("cells").contains(id)) {
    throw UsageError("unit " + unit + " was built without the cell " + id + "; build it again");
  }
  return {id, unit, manifest_, *descriptors_.at(id), built_.at("cells").at(id)};
}

const std::optional<device::Properties>& Session::device() {
  if (!device_ && absence_.empty()) {
    try {
      device_ = device::open(ordinal_, toolchain_.value("runtime_dir", ""));
    } catch (const DeviceError& error) {
      absence_ = error.what();
    }
  }
  return device_;
}

const device::Properties& Session::working_device() {
  const std::optional<device::Properties>& found = device();
  if (!found) throw Unrunnable(absence_);
  module("src/sweep/checker.module", false);
  return *found;
}

u32 Session::relaxed() const {
  const Json allowed = toolchain_.value("relaxed", Json::array());
  u32 bits = 0;
  for (u32 bit = 0; bit < std::size(relaxed::names); ++bit) {
    if (std::count(allowed.begin(), allowed.end(), relaxed::names[bit]) != 0) bits |= 1U << bit;
  }
  return bits;
}

void* Session::module(const std::filesystem::path& file, bool native) {
  void*& loaded = modules_[file];
  if (loaded != nullptr) return loaded;
  const std::filesystem::path path = std::filesystem::absolute(build_dir_ / file);
  try {
    loaded = native ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : device::load_module(path);
  } catch (const DeviceError& error) {
    if (!on_gpu()) throw;
    throw Unrunnable(explain_refused_module(error.what(), device().value(), toolchain_));
  }
  if (loaded == nullptr) throw DeviceError(dlerror());
  return loaded;
}

void* Session::unit_kernel(const Cell& cell, const std::string& name, const std::string& build) {
  void* const loaded = module("generated/" + cell.unit + build + ".module", on_host());
  return on_host() ? dlsym(loaded, name.c_str()) : device::find_kernel(loaded, name);
}

void* Session::compiled_kernel(const Cell& cell, const KernelSource& source) {
  const std::string name = links() ? "linked" : source.module;
  const std::string file = "generated/" + cell.unit + ".fast/" + name + ".module";
  if (!std::filesystem::exists(build_dir_ / file)) return nullptr;
  return device::find_kernel(module(file, false), source.name);
}

void* Session::shared_kernel(const std::string& folder, const std::string& name) {
  const std::string file = "src/" + folder + "/checker.module";
  void* const kernel = device::find_kernel(module(file, false), name);
  if (kernel == nullptr) throw InternalFault(file + " has no kernel " + name);
  return kernel;
}

std::string Session::command(const std::string& name, const std::vector<std::string>& words) const {
  std::string line = "./hipsweep " + name;
  for (const std::string& word : words) line += " " + shell_word(word);
  for (const Json& word : toolchain_.at("options")) line += " " + shell_word(word);
  return line;
}

}  // namespace hipsweep
