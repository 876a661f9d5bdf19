// Loads gfx bitcode and turns it into a module that belongs to no target.
// See device_module.hpp.
#include "sim/emu/retarget/device_module.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/TargetParser.h>

#include "sim/emu/abi.hpp"

namespace hipsweep::emu {
using namespace llvm;

namespace {

Gpu describe_gpu(StringRef architecture, const std::vector<DeviceKernel>& kernels) {
  const StringRef name = architecture.split(':').first;
  const auto kind = AMDGPU::parseArchAMDGCN(name);
  if (kind == AMDGPU::GK_NONE) {
    throw RetargetError("unknown architecture '" + name.str() + "': name one such as gfx90a");
  }
  Gpu gpu{.traits = architecture_named(name.str()),
          .name = name.str(),
          .wave_size = (AMDGPU::getArchAttrAMDGCN(kind) & AMDGPU::FEATURE_WAVE32) != 0 ? 32U : 64U,
          .flushes_float = false,
          .flushes_half_and_double = false};
  if (kernels.empty()) return gpu;

  // Compiler flags set these, so all the kernels of a module agree.
  const Function& kernel = *kernels.front().function;
  const StringRef compiled_for = kernel.getFnAttribute("target-cpu").getValueAsString();
  if (!compiled_for.empty() && compiled_for != name) {
    throw RetargetError("the bitcode was compiled for " + compiled_for.str() +
                        ": pass that as --arch");
  }
  if (kernel.getFnAttribute("target-features").getValueAsString().contains("+wavefrontsize64"))
    gpu.wave_size = 64;
  gpu.flushes_float = kernel.getDenormalMode(APFloat::IEEEsingle()).outputsAreZero();
  gpu.flushes_half_and_double = kernel.getDenormalMode(APFloat::IEEEdouble()).outputsAreZero();
  return gpu;
}

DeviceKernel describe_kernel(Function& function) {
  DeviceKernel kernel{function.getName().str(), &function, kMaxBlockSize, true, false, {}};
  const StringRef sizes = function.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  if (unsigned bound = 0; !sizes.split(',').second.getAsInteger(10, bound))
    kernel.max_block_size = bound;

  const DataLayout& layout = function.getDataLayout();
  uint64_t end = 0;
  for (const Argument& argument : function.args()) {
    Type* type = argument.hasByRefAttr() ? argument.getParamByRefType() : argument.getType();
    const MaybeAlign stated = argument.hasByRefAttr() ? argument.getParamAlign() : std::nullopt;
    kernel.argument_offsets.push_back(alignTo(end, stated.value_or(layout.getABITypeAlign(type))));
    end = kernel.argument_offsets.back() + layout.getTypeAllocSize(type);
  }
  return kernel;
}

void strip_call_attributes(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr) continue;
    call->setCallingConv(CallingConv::C);
    call->setAttributes(call->getAttributes().removeFnAttributes(call->getContext()));
    call->removeRetAttr(Attribute::NoFPClass);
    for (unsigned index = 0; index < call->arg_size(); ++index)
      call->removeParamAttr(index, Attribute::NoFPClass);
  }
}

void strip_gpu(Module& module) {
  StripDebugInfo(module);
  while (!module.named_metadata_empty()) module.eraseNamedMetadata(&*module.named_metadata_begin());
  for (const char* name : {"llvm.used", "llvm.compiler.used"}) {
    if (GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  // Device code defines a malloc of its own, and may define an exp: the models need the C
  // library's.
  for (GlobalValue& value : module.global_values()) {
    if (!value.isDeclaration() && !value.hasAppendingLinkage())
      value.setName("device." + value.getName().str());
  }
  for (GlobalObject& object : module.global_objects()) object.setComdat(nullptr);
  for (Function& function : module) {
    if (function.isIntrinsic()) continue;
    strip_function_attributes(function);
    strip_call_attributes(function);
    function.setCallingConv(CallingConv::C);
    function.removeRetAttr(Attribute::NoFPClass);
    for (Argument& argument : function.args()) argument.removeAttr(Attribute::NoFPClass);
    if (function.isDeclaration()) {
      function.setVisibility(GlobalValue::DefaultVisibility);
      function.setDSOLocal(false);
    }
  }
}

}  // namespace

std::vector<std::pair<Function*, std::string>> take_annotations(Module& module) {
  std::vector<std::pair<Function*, std::string>> annotations;
  GlobalVariable* table = module.getNamedGlobal("llvm.global.annotations");
  if (table == nullptr) return annotations;
  for (Value* row : table->getInitializer()->operand_values()) {
    auto* fields = cast<User>(row);
    auto* function = dyn_cast<Function>(fields->getOperand(0)->stripPointerCasts());
    StringRef text;
    if (function != nullptr &&
        getConstantStringInfo(fields->getOperand(1)->stripPointerCasts(), text)) {
      annotations.emplace_back(function, text.str());
    }
  }
  table->eraseFromParent();
  return annotations;
}

void strip_function_attributes(Function& function) {
  const bool noinline = function.hasFnAttribute(Attribute::NoInline);
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.addFnAttr(Attribute::NoUnwind);
  if (noinline) function.addFnAttr(Attribute::NoInline);
}

DeviceModule read_device_module(const std::string& path, StringRef architecture,
                                LLVMContext& context) {
  SMDiagnostic diagnostic;
  DeviceModule device;
  device.ir = parseIRFile(path, diagnostic, context);
  if (!device.ir)
    throw RetargetError("cannot read " + path +
                        " as LLVM bitcode: " + diagnostic.getMessage().str());
  // From LLVM 24 on, the triple is as in amdgpu9.42-amd-amdhsa.
  const Triple& triple = device.ir->getTargetTriple();
  if (!triple.isAMDGCN() && !triple.getArchName().starts_with("amdgpu")) {
    throw RetargetError(
        path + " is not gfx code: compile it with -x hip --offload-device-only -emit-llvm");
  }

  for (Function& function : *device.ir) {
    if (function.isDeclaration()) continue;
    device.functions.push_back(&function);
    if (function.getCallingConv() == CallingConv::AMDGPU_KERNEL)
      device.kernels.push_back(describe_kernel(function));
  }
  for (const auto& [function, text] : take_annotations(*device.ir)) {
    for (DeviceKernel& kernel : device.kernels) {
      if (kernel.function != function) continue;
      if (text == "hipsweep.scalar") kernel.vectorize = false;
      if (text == "hipsweep.interleave") kernel.interleave = true;
    }
  }
  for (GlobalVariable& variable : device.ir->globals()) {
    if (variable.isExternallyInitialized() && variable.hasInitializer() &&
        variable.getAddressSpace() != kSharedSpace) {
      variable.setConstant(false);  // the host writes __constant__ memory
      device.variables.push_back({variable.getName().str(), &variable});
    }
  }
  device.gpu = describe_gpu(architecture, device.kernels);
  strip_gpu(*device.ir);
  return device;
}

}  // namespace hipsweep::emu
