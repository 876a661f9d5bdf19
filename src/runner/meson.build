# Nothing here is on a hot path, and most of its compile time is the JSON library's, so it is
# lightly optimised and compiled in a few large pieces.
runner_library = static_library('runner',
  'core/amd_modules.cpp',
  'core/hardware.cpp',
  'core/json.cpp',
  'core/session.cpp',
  'math/measured_cell.cpp',
  'math/meter.cpp',
  'math/screening.cpp',
  'requests.cpp',
  'value/benchmark.cpp',
  'value/bound.cpp',
  'value/describe.cpp',
  'value/evidence.cpp',
  'value/manifest.cpp',
  'value/operand_text.cpp',
  'value/paces.cpp',
  'value/pipeline.cpp',
  'value/plant.cpp',
  'value/promotion.cpp',
  'value/recheck.cpp',
  'value/value_cell.cpp',
  'value/value_eval.cpp',
  'value/wrong_set.cpp',
  'warp/warp_cell.cpp',
  dependencies: [oracle_dep, inputs_dep, json_dep, threads_dep],
  override_options: ['optimization=1', 'unity=on', 'unity_size=11'],
)

# The host makes and judges every contended step, so these are fully optimised.
atomic_library = static_library('atomic_runner',
  'atomic/amd_atomics.cpp',
  'atomic/atomic_cell.cpp',
  'atomic/atomic_contention.cpp',
  'atomic/atomic_order.cpp',
  'atomic/atomic_schedule.cpp',
  'atomic/atomic_signature.cpp',
  'atomic/atomic_values.cpp',
  dependencies: [oracle_dep, inputs_dep, json_dep, threads_dep],
  override_options: ['unity=on', 'unity_size=7'],
)

# The one part that sees the runtime's headers.
device_library = static_library('device', 'core/device.cpp', runtime == 'amd' ? 'core/amd_runtime.cpp' : [],
  include_directories: src_include,
  dependencies: hip_headers_dep,
)

runner_dep = declare_dependency(
  link_with: [runner_library, atomic_library, device_library],
  dependencies: [oracle_dep, inputs_dep, json_dep, threads_dep, hip_runtime_dep],
  link_args: '-ldl',
)

runner = executable('hipsweep-runner', 'main.cpp',
  dependencies: runner_dep,
  override_options: ['optimization=1'],  # the linker keeps this file's copies of the JSON library
)

catch2_adapter_dep = declare_dependency(
  link_whole: static_library('catch2_adapter', 'catch2/adapter.cpp',
    include_directories: src_include,
    dependencies: [catch2_bare_dep, json_dep],
    cpp_args: '-DHIPSWEEP_SOURCE_ROOT="@0@"'.format(source_root),
    override_options: ['optimization=0'],
  ),
  include_directories: src_include,
  dependencies: catch2_bare_dep,
)
