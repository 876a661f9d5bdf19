child_library = static_library('child', 'child.cpp', include_directories: src_include)

# Nothing here is on a hot path, and most of its compile time is the JSON library's, so it is
# lightly optimised and compiled in a few large pieces.
runner_library = static_library('runner',
  'amd_modules.cpp',
  'benchmark.cpp',
  'bound.cpp',
  'describe.cpp',
  'json.cpp',
  'known.cpp',
  'operand_text.cpp',
  'pipeline.cpp',
  'plan.cpp',
  'promotion.cpp',
  'recheck.cpp',
  'record.cpp',
  'requests.cpp',
  'session.cpp',
  'signature.cpp',
  'supervisor.cpp',
  'value_cell.cpp',
  'value_eval.cpp',
  'worker.cpp',
  dependencies: [oracle_dep, inputs_dep, json_dep, threads_dep],
  override_options: ['optimization=1', 'unity=on', 'unity_size=6'],
)

# The host makes and judges every contended step, so these are fully optimised.
atomic_library = static_library('atomic_runner',
  'amd_atomics.cpp',
  'atomic_cell.cpp',
  'atomic_contention.cpp',
  'atomic_order.cpp',
  'atomic_schedule.cpp',
  'atomic_signature.cpp',
  'atomic_values.cpp',
  dependencies: [oracle_dep, inputs_dep, json_dep, threads_dep],
  override_options: ['unity=on', 'unity_size=7'],
)

# The one part that sees the runtime's headers.
device_library = static_library('device', 'device.cpp', target == 'amd' ? 'amd_runtime.cpp' : [],
  include_directories: src_include,
  dependencies: hip_headers_dep,
)

runner_dep = declare_dependency(
  link_with: [runner_library, atomic_library, child_library, device_library],
  dependencies: [oracle_dep, inputs_dep, json_dep, threads_dep, hip_runtime_dep],
  link_args: '-ldl',
)

runner = executable('hipsweep-runner', 'main.cpp',
  dependencies: runner_dep,
  override_options: ['optimization=0'],
)

catch2_adapter_dep = declare_dependency(
  link_whole: static_library('catch2_adapter', 'catch2_adapter.cpp',
    include_directories: src_include,
    dependencies: [catch2_bare_dep, json_dep],
    override_options: ['optimization=0'],
  ),
  link_with: child_library,
  include_directories: src_include,
  dependencies: catch2_bare_dep,
)
