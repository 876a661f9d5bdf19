// A libamdhip64 for tests. It plays the GPU that MOCK_* variables describe, and leaves memory, code
// objects and launches to the simulator, which it is linked to. It uses no HIP header, so numbers
// are the ABI's.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

constexpr int success = 0;
constexpr int invalid_value = 1;
constexpr int no_device = 100;
constexpr int no_binary_for_gpu = 209;

std::string setting(const char* name, const char* otherwise = "") {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

// The version that its file name gives, or 7.
int major_version() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&major_version), &self);
  const char last = std::string(self.dli_fname).back();
  return last == 'o' ? 7 : last - '0';
}

}  // namespace

extern "C" {

int hipRuntimeGetVersion(int* version) {
  *version = major_version() * 10'000'000 + 100'000;
  return success;
}

const char* hipGetErrorString(int error) {
  return error == no_binary_for_gpu ? "no kernel image is available for execution on the device"
         : error == no_device       ? "no ROCm-capable device is detected"
                                    : "unknown error";
}

int hipGetDeviceCount(int* count) {
  *count = std::stoi(setting("MOCK_DEVICES", "1"));
  return *count != 0 ? success : no_device;
}

int hipDeviceGetName(char* name, int bytes, int /*device*/) {
  std::snprintf(name, bytes, "Mock %d", major_version());
  return success;
}

// The size and the offset of gcnArchName are those of HIP 5's structure, or of the later one.
int hipGetDeviceProperties(char* properties, int /*device*/) {
  const bool old = major_version() == 5;
  std::memset(properties, 0, old ? 792 : 1472);
  std::snprintf(properties, 256, "a name with gfx in it");
  std::snprintf(properties + (old ? 396 : 1160), 256, "%s",
                setting("MOCK_ARCH", "gfx90a:sramecc+:xnack-").c_str());
  return success;
}

int hipDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const std::string answer = attribute == 15   ? setting("MOCK_HOST_ATOMICS", "1")
                             : attribute == 16 ? setting("MOCK_INTEGRATED", "0")
                                               : "";
  if (answer.empty()) return invalid_value;
  *value = std::stoi(answer);
  return success;
}

int hipModuleLoad(void** module, const char* file) {
  const std::string path = file;
  const std::string refused = setting("MOCK_REFUSES");
  const std::string name = path.substr(path.rfind('/') + 1);
  if (!refused.empty() && name.find(refused) != std::string::npos) return no_binary_for_gpu;
  const auto load = reinterpret_cast<decltype(&hipModuleLoad)>(dlsym(RTLD_NEXT, __func__));
  return load(module, file);
}

}  // extern "C"
