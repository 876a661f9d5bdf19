# The retargeter, with the models' bitcode inside it, and the engine that runs its output.

emu_clang = [
  find_program(run_command(llvm_config, '--bindir', check: true).stdout().strip() / 'clang++'),
  '-std=c++20', '-fPIC', '-I' + source_root / 'src', '-c', '@INPUT0@', '-o', '@OUTPUT@',
]

emu_models = custom_target(
  input: 'models/library.cpp',
  output: 'models.bc',
  depfile: 'models.d',
  command: emu_clang + [
    '-emit-llvm', '-O2', '-ffp-contract=off', '-fno-math-errno', '-fno-exceptions',
    '-fno-slp-vectorize', '-fno-vectorize', '-MD', '-MF', '@DEPFILE@',
  ],
)

emu_embedded_models = custom_target(
  input: ['models/embedded.cpp', emu_models],
  output: 'embedded_models.o',
  command: emu_clang + ['--embed-dir=@OUTDIR@', '-Wno-c23-extensions'],
)

emu_retarget = executable(
  'hipsweep-retarget',
  'retarget/cpu.cpp',
  'retarget/device_module.cpp',
  'retarget/entry.cpp',
  'retarget/float_modes.cpp',
  'retarget/float_operations.cpp',
  'retarget/integer_operations.cpp',
  'retarget/main.cpp',
  'retarget/memory.cpp',
  'retarget/microscaling.cpp',
  'retarget/model_library.cpp',
  'retarget/module_table.cpp',
  'retarget/survey.cpp',
  'retarget/vector_hints.cpp',
  emu_embedded_models,
  include_directories: src_include,
  dependencies: llvm_headers_dep,
  link_args: run_command(llvm_config, '--ldflags', '--libs', check: true).stdout().split(),
  override_options: one_unit + ['optimization=0'],
)

emu_runtime = static_library(
  'hipsweep-emu',
  'runtime/fibers.cpp',
  'runtime/launch.cpp',
  'runtime/module.cpp',
  'runtime/services.cpp',
  include_directories: src_include,
  dependencies: [headers_of['boost'], threads_dep],
  link_whole: [stand_in, refusals],
  override_options: one_unit,
)

# Static where the system has it, for a bundle's sake; conda-forge's is only shared.
boost_context_dep = cpp.find_library('boost_context',
  dirs: libraries_of['boost'], static: libraries_of['boost'] == [])

hip_runtime_dep = declare_dependency(
  link_with: emu_runtime,
  include_directories: src_include,
  dependencies: [hip_headers_dep, boost_context_dep, threads_dep],
)
alias_target('emu-tools', emu_retarget, emu_runtime)
