// The module API, on the module of module.hip. Arguments: that module, and a file that is none.
// A kernel that emu cannot run must fail alone.
#include "check.hpp"

int main(int, char** paths) {
  hipModule_t module = nullptr;
  CHECK(hipModuleLoad(&module, "no such file") == hipErrorFileNotFound);
  CHECK(hipModuleLoad(&module, paths[2]) == hipErrorInvalidImage);
  SUCCEEDS(hipModuleLoad(&module, paths[1]));

  int in[] = {1, 2, 3}, out[3] = {};
  struct {
    void *in, *out;
    unsigned count;
  } packed{in, out, 2};
  void* arguments[] = {static_cast<void*>(&packed.in), static_cast<void*>(&packed.out),
                       &packed.count};
  hipFunction_t function = nullptr;
  CHECK(hipModuleGetFunction(&function, module, "absent") == hipErrorNotFound);
  SUCCEEDS(hipModuleGetFunction(&function, module, "cube"));
  CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr) ==
        hipErrorNotSupported);

  SUCCEEDS(hipModuleGetFunction(&function, module, "add_variable"));
  SUCCEEDS(hipModuleLaunchKernel(function, 3, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(out[0] == 42 && out[1] == 43 && out[2] == 0);

  void* variable = nullptr;
  size_t bytes = 0, packed_bytes = sizeof packed;
  SUCCEEDS(hipModuleGetGlobal(&variable, &bytes, module, "variable"));
  CHECK(bytes == sizeof(int));
  SUCCEEDS(hipMemset(variable, 0, bytes));
  packed.count = 3;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                   &packed_bytes, HIP_LAUNCH_PARAM_END};
  SUCCEEDS(hipModuleLaunchKernel(function, 3, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  CHECK(out[0] == 1 && out[2] == 3);
  SUCCEEDS(hipModuleUnload(module));
  return verdict();
}
