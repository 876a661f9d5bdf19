// Reads offload bundles with LLVM's library.
// See bundle.hpp.
#include "sim/isa/bundle.hpp"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/OffloadBundle.h>

#include <mutex>

#include "sim/isa/wave.hpp"

namespace hipsweep::isa {
namespace {

using llvm::MemoryBuffer, llvm::object::CompressedOffloadBundle, llvm::object::OffloadBundleEntry;

std::unique_ptr<MemoryBuffer> viewed(llvm::StringRef bytes) {
  return MemoryBuffer::getMemBuffer(bytes, "", false);
}

std::string processor_of(const std::string& name) { return name.substr(0, name.find(':')); }

// A feature that only one of the two names, as in gfx90a:xnack-, may be either way.
bool serves(const std::string& built, const std::string& asked) {
  const auto clashes = [&](const char* one, const char* other) {
    return llvm::StringRef(built).contains(one) && llvm::StringRef(asked).contains(other);
  };
  return processor_of(built) == processor_of(asked) && !clashes("xnack+", "xnack-") &&
         !clashes("xnack-", "xnack+") && !clashes("sramecc+", "sramecc-") &&
         !clashes("sramecc-", "sramecc+");
}

// An entry's id is as in "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
llvm::StringRef chosen_from(llvm::StringRef file) {
  static std::mutex mutex;
  static auto* const last = new std::string(runtime::kDefaultArchitecture);
  const std::lock_guard lock(mutex);
  const std::optional<std::string> asked = runtime::asked_architecture();
  const auto bundle = checked(llvm::object::OffloadBundleFatBin::create({file, ""}, 0, ""));
  std::string offered, chosen;
  llvm::StringRef code;
  for (const OffloadBundleEntry& entry : bundle->getEntries()) {
    if (!entry.ID.starts_with("hip")) continue;
    const std::string name = llvm::StringRef(entry.ID).split("amdhsa-").second.ltrim('-').str();
    offered += (offered.empty() ? "" : ", ") + name;
    if (!architecture_named(name).simulated) continue;
    const bool is_wanted = serves(name, asked.value_or(*last));
    if (chosen.empty() ? is_wanted || !asked
                       : is_wanted && !serves(chosen, asked.value_or(*last))) {
      chosen = name;
      code = file.substr(entry.Offset, entry.Size);
    }
  }
  if (chosen.empty()) {
    throw std::out_of_range("it is for " + offered + "; build it with --offload-arch=" +
                            asked.value_or(*last + " or another that the simulator knows"));
  }
  *last = chosen;
  return code;
}

}  // namespace

std::unique_ptr<MemoryBuffer> unbundled(llvm::StringRef bytes) {
  const llvm::file_magic kind = llvm::identify_magic(bytes);
  if (kind == llvm::file_magic::offload_bundle) return viewed(chosen_from(bytes));
  if (kind != llvm::file_magic::offload_bundle_compressed) return viewed(bytes);
  const auto size =
      checked(CompressedOffloadBundle::CompressedBundleHeader::tryParse(bytes)).FileSize;
  if (!size) throw std::out_of_range("its compressed bundle is too old to state its size");
  const auto whole = checked(CompressedOffloadBundle::decompress(*viewed(bytes.take_front(*size))));
  return MemoryBuffer::getMemBufferCopy(chosen_from(whole->getBuffer()));
}

}  // namespace hipsweep::isa
