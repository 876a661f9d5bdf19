// What the runner keeps from cell to cell: the build folder, the device, and the modules loaded.
// Each kind of cell gets its kernels through this.
#pragma once

#include <any>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "runner/device.hpp"
#include "runner/json.hpp"

namespace hipsweep {

// One cell as the generator described it and the compiler left it.
struct Cell {
  std::string id;
  std::string unit;
  const Json& manifest;    // of its unit
  const Json& descriptor;  // its own row there
  const Json& built;       // the probe's answer

  std::string kernel() const { return descriptor.at("kernel"); }
};

// A kernel that is compiled only if a level repays it.
struct KernelSource {
  std::string module;  // "streams", which is compiled as its unit is, or "judges"
  std::string name;
  std::string text;
};

class Session {
 public:
  Session(std::filesystem::path build_dir, int device);

  Cell cell(const std::string& unit, const std::string& id);
  const Json& toolchain() const { return toolchain_; }
  bool on_gpu() const { return toolchain_.at("can").at("on_gpu"); }
  // Whether a unit's streams and compiled judges are one module.
  bool links() const { return toolchain_.at("can").at("links"); }
  bool on_host() const { return toolchain_.at("can").at("device_code") == false; }
  // How many threads may judge at once, up to `most`. On a CPU every core has a runner already.
  u32 host_threads(u32 most) const {
    return on_gpu() ? greater(lesser(std::thread::hardware_concurrency(), most), 1U) : 1;
  }
  // What the user's flags allow, as the bits of rule/relaxation.hpp.
  u32 relaxed() const;

  // Empty if there is no device, and then `absence` says why.
  const std::optional<device::Properties>& device();
  const std::string& absence() const { return absence_; }
  // Throws Unrunnable unless there is one, and it takes this build's code.
  const device::Properties& working_device();

  // The device memory that a kind keeps from cell to cell, made from `on_gpu()`. Asking for
  // another type releases the last, which keeps a runner under 1 GiB of a GPU.
  template <class Memory>
  Memory& memory() {
    using Held = std::shared_ptr<Memory>;  // std::any takes only what can be copied
    if (memory_.type() != typeid(Held)) {
      drop_memory();
      memory_ = std::make_shared<Memory>(on_gpu());
    }
    return *std::any_cast<Held>(memory_);
  }
  // After a sweep that was cut short, which leaves its tallies there.
  void drop_memory() { memory_.reset(); }

  // A kernel of a cell's unit, or null if it has none of that name. `build` names another of it.
  void* unit_kernel(const Cell& cell, const std::string& name, const std::string& build = "");
  // Null unless the driver has compiled it for the cell's unit.
  void* compiled_kernel(const Cell& cell, const KernelSource& source);
  // A kernel of src/FOLDER/checker.hip.
  void* shared_kernel(const std::string& folder, const std::string& name);

  // The command line `./hipsweep COMMAND WORDS`, with the options that choose this toolchain.
  std::string command(const std::string& name, const std::vector<std::string>& words) const;

 private:
  void* module(const std::filesystem::path& file, bool native);

  std::filesystem::path build_dir_;
  int ordinal_;  // of the device
  Json toolchain_;
  std::string unit_;
  Json manifest_;
  Json built_;
  std::optional<device::Properties> device_;
  std::string absence_;
  std::any memory_;
  std::map<std::string, const Json*> descriptors_;
  std::map<std::filesystem::path, void*> modules_;
};

}  // namespace hipsweep
