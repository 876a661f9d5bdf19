// Looks kernels and variables up in the table that a retargeted module exports.
// This makes emu the engine of the stand-in runtime.
#include <dlfcn.h>

#include <span>

#include "sim/emu/runtime/launch.hpp"

namespace hipsweep::emu {
namespace {

struct RetargetedKernel final : runtime::Kernel {
  const ModuleTable* table = nullptr;
  const emu::Kernel* row = nullptr;

  void run(const runtime::Dispatch& dispatch) const override { emu::run({dispatch, *table, *row}); }
};

using runtime::Library;

class RetargetedModule final : public runtime::Module {
 public:
  RetargetedModule(const ModuleTable& table, Library library) : library_(std::move(library)) {
    architecture = table.architecture;
    wave_size = int(table.wave_size);
    *table.services = &kServices;
    for (const Variable& row : std::span(table.variables, table.variable_count)) {
      variables[row.name] = {row.address, row.bytes};
      ranges.push_back(
          runtime::scoped_range(row.address, row.bytes, runtime::Memory::variable, row.name));
    }
    for (const emu::Kernel& row : std::span(table.kernels, table.kernel_count)) {
      RetargetedKernel& kernel = kernels_[row.name];
      kernel.name = row.name;
      kernel.max_block_size = row.max_block_size;
      kernel.argument_offsets.assign(row.argument_offsets,
                                     row.argument_offsets + row.argument_count);
      kernel.table = &table;
      kernel.row = &row;
    }
  }

  const runtime::Kernel* kernel(const std::string& name) override {
    const auto found = kernels_.find(name);
    return found != kernels_.end() ? &found->second : nullptr;
  }

 private:
  Library library_;
  std::map<std::string, RetargetedKernel> kernels_;
};

// Null for what this version of the retargeter did not make.
std::unique_ptr<runtime::Module> open_table(const void* found, Library library) {
  const auto* table = static_cast<const ModuleTable*>(found);
  if (table == nullptr || table->abi_version != kAbiVersion) return nullptr;
  return std::make_unique<RetargetedModule>(*table, std::move(library));
}

}  // namespace
}  // namespace hipsweep::emu

namespace hipsweep::runtime {

const char* engine_name() { return "emu"; }
bool runs_whole_grids() { return false; }

// It has no reader of line tables.
std::string place_of_call(const CallStack& /*calls*/) { return "hipsweep emu"; }

std::unique_ptr<Module> open_module(const std::filesystem::path& file) {
  Library library(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose);
  const void* table = library ? dlsym(library.get(), emu::kModuleSymbol) : nullptr;
  return emu::open_table(table, std::move(library));
}

std::unique_ptr<Module> open_embedded(const void* code) {
  std::unique_ptr<Module> module = emu::open_table(code, {nullptr, dlclose});
  if (!module) throw std::runtime_error("it is of another kind or version; compile it again");
  return module;
}

}  // namespace hipsweep::runtime
