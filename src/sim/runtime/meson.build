# The HIP runtime that stands in for AMD's. An engine's library takes these objects in.

# One translation unit each: nearly all of the time goes into LLVM's and HIP's headers.
one_unit = ['unity=on', 'unity_size=32']

stand_in = static_library(
  'stand-in',
  'allocations.cpp',
  'device_api.cpp',
  'findings.cpp',
  'launch.cpp',
  'memory_api.cpp',
  'module_api.cpp',
  'native.cpp',
  'program_api.cpp',
  'stream_api.cpp',
  'thread_pool.cpp',
  include_directories: src_include,
  dependencies: [hip_headers_dep, threads_dep],
  override_options: one_unit,
)
