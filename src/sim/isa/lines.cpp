// Asks LLVM's DWARF library for the functions that were inlined at an address, and picks the
// user's. See lines.hpp.
#include "sim/isa/lines.hpp"

#include <dlfcn.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/ELFObjectFile.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include "sim/runtime/findings.hpp"

namespace hipsweep::isa {
namespace {

// How far to look for a line, from an instruction that the compiler gave none.
constexpr u64 neighbourhood_bytes = 256;

bool has_any(llvm::StringRef path, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) { return path.contains(part); });
}

bool is_vendors(llvm::StringRef path) {
  return has_any(path, {"/usr/include/", "/lib/clang/", "/include/c++/", "/include/hip/",
                        "/include/rocprim/", "/include/hipcub/", "/include/thrust/",
                        "/include/rocwmma/", "/include/rocrand/", "/include/hiprand/"});
}

bool is_math_header(llvm::StringRef path) {
  return has_any(
      path, {"/__clang_hip_math.h", "/__clang_hip_cmath.h", "/amd_hip_fp16.h", "/amd_hip_bf16.h"});
}

// As a compiler would name it, if it lies below the current folder.
std::string place_of(const llvm::DILineInfo& frame) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::path(frame.FileName).lexically_normal();
  const std::string below = whole.lexically_relative(std::filesystem::current_path(error));
  return (below.empty() || below.starts_with("..") ? whole.string() : below) + ":" +
         std::to_string(frame.Line) + ":" + std::to_string(std::max(frame.Column, 1U));
}

}  // namespace

struct Lines::Tables {
  using Frames = std::vector<llvm::DILineInfo>;  // the innermost first

  std::string file;
  std::mutex mutex;
  std::unique_ptr<llvm::DWARFContext> dwarf;
  std::unique_ptr<llvm::object::ObjectFile> object;
  std::map<u64, std::string> functions;  // by their addresses

  // A damaged table only leaves a place unnamed.
  void read() {
    const auto drop = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
    drop(llvm::object::ObjectFile::createELFObjectFile({file, ""}).moveInto(object));
    if (!object) return;
    dwarf = llvm::DWARFContext::create(*object, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                       nullptr, "", drop, drop);
    for (const llvm::object::ELFSymbolRef symbol : object->symbols()) {
      const auto name = llvm::expectedToOptional(symbol.getName());
      const auto address = llvm::expectedToOptional(symbol.getAddress());
      if (name && address && symbol.getELFType() == llvm::ELF::STT_FUNC)
        functions[*address] = name->str();
    }
  }

  Frames frames_at(u64 address) {
    using Specifier = llvm::DILineInfoSpecifier;
    const llvm::DIInliningInfo found = dwarf->getInliningInfoForAddress(
        {address}, {Specifier::FileLineInfoKind::AbsoluteFilePath, llvm::DINameKind::ShortName});
    Frames frames;
    for (u32 k = 0; k < found.getNumberOfFrames(); ++k) {
      if (found.getFrame(k).FileName != llvm::DILineInfo::BadString)
        frames.push_back(found.getFrame(k));
    }
    return frames;
  }

  // Null if there is none, or it has no line.
  static const llvm::DILineInfo* users(const Frames& frames) {
    const auto found =
        std::ranges::find_if(frames, [](const auto& frame) { return !is_vendors(frame.FileName); });
    return found != frames.end() && found->Line != 0 ? &*found : nullptr;
  }

  // An instruction that several lines share has none, and takes that of the nearest in its
  // function.
  std::optional<std::string> users_place(u64 address, u64 start, u64 end) {
    for (u64 apart = 0; apart <= neighbourhood_bytes; apart += 4) {
      for (const u64 near : {address + apart, address - apart}) {
        if (near < start || near >= end) continue;
        const Frames frames = frames_at(near);
        if (const llvm::DILineInfo* frame = users(frames)) return place_of(*frame);
        if (apart == 0 && (frames.empty() || is_vendors(frames.back().FileName))) return {};
      }
    }
    return {};
  }
};

Lines::Lines(std::string_view file, u64 loaded_at)
    : tables_(std::make_unique<Tables>()), loaded_at_(loaded_at) {
  tables_->file = file;
}

Lines::~Lines() = default;

Line Lines::at(u64 address) const {
  Tables& tables = *tables_;
  const std::lock_guard lock(tables.mutex);
  if (!tables.object) tables.read();
  address -= loaded_at_;
  Line line{runtime::hexadecimal(address)};
  if (!tables.dwarf) return line;

  const auto next = tables.functions.upper_bound(address);
  const auto [start, symbol] =
      next != tables.functions.begin() ? *std::prev(next) : std::pair<const u64, std::string>{};
  line.place = short_name(symbol) + "+" + runtime::hexadecimal(address - start);
  const Tables::Frames frames = tables.frames_at(address);
  if (!frames.empty() && frames[0].Line != 0) line.place = place_of(frames[0]);
  if (auto place = tables.users_place(address, start,
                                      next != tables.functions.end() ? next->first : ~u64{0})) {
    line.place = std::move(*place);
    line.is_users = true;
  }

  // The device libraries have no line tables, so what is inlined of them lies at the header's call.
  std::string call;
  if (symbol.starts_with("__ocml")) line.math_function = call = symbol;
  for (const llvm::DILineInfo& frame : frames) {
    if (call.empty() && is_math_header(frame.FileName)) {
      line.math_function = frame.FunctionName.substr(0, frame.FunctionName.find('<'));
    } else {
      call += frame.FileName + std::to_string(frame.Line) + ":" + std::to_string(frame.Column);
    }
  }
  if (!line.math_function.empty()) line.math_call = std::hash<std::string>{}(call) | 1;
  return line;
}

std::string short_name(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      demangler.isFunction() ? demangler.getFunctionBaseName(nullptr, nullptr)
                             : demangler.finishDemangle(nullptr, nullptr),
      std::free);
  return name ? name.get() : symbol;
}

}  // namespace hipsweep::isa

namespace hipsweep::runtime {

std::string place_of_call(const CallStack& calls) {
  static std::mutex mutex;
  static auto* const files = new std::map<std::string, isa::Lines>;  // static destructors may call
  const std::lock_guard lock(mutex);
  Dl_info own{};
  dladdr(&mutex, &own);
  std::string innermost;
  for (const void* const call : calls) {
    Dl_info file{};
    if (dladdr(call, &file) == 0 || file.dli_fbase == own.dli_fbase) continue;
    std::string path = file.dli_fname;
    if (path == program_invocation_name) path = "/proc/self/exe";
    if (!files->contains(path)) {
      const auto content = llvm::MemoryBuffer::getFile(path);
      const bool is_fixed =
          static_cast<const llvm::ELF::Elf64_Ehdr*>(file.dli_fbase)->e_type == llvm::ELF::ET_EXEC;
      files->try_emplace(path, content ? (*content)->getBuffer() : "",
                         is_fixed ? 0 : reinterpret_cast<u64>(file.dli_fbase));
    }
    // A return address may lie on the next line.
    const isa::Line line = files->at(path).at(reinterpret_cast<u64>(call) - 1);
    if (line.is_users) return line.place;
    if (innermost.empty()) innermost = line.place;
  }
  return innermost.empty() ? "hipsweep isa" : innermost;
}

}  // namespace hipsweep::runtime
