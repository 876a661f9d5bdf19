# The HIP runtime that stands in for AMD's. An engine's library takes these objects in.

# One translation unit each: nearly all of the time goes into LLVM's and HIP's headers.
one_unit = ['unity=on', 'unity_size=32']

hip_major = cpp.get_define('HIP_VERSION_MAJOR',
  prefix: '#include <hip/hip_version.h>', dependencies: hip_headers_dep)

declared = custom_target(
  input: 'declared.py',
  output: ['declared.cpp', 'versions.map'],
  depfile: 'declared.d',
  command: [python, '@INPUT@', '@OUTPUT@', hip_major, cpp.cmd_array(), hip_args,
            '-D__HIP_PLATFORM_AMD__', '-MD', '-MF', '@DEPFILE@', '-MQ', '@OUTPUT0@'],
)

# Its functions have the names of those below, so it cannot share their unit.
refusals = static_library('refusals', declared[0])

stand_in = static_library(
  'stand-in',
  'allocations.cpp',
  'copy_api.cpp',
  'device_api.cpp',
  'error_api.cpp',
  'findings.cpp',
  'graph_api.cpp',
  'kernel_api.cpp',
  'launch.cpp',
  'mapping_api.cpp',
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
