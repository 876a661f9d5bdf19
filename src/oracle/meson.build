oracle_dep = declare_dependency(
  link_with: static_library('oracle',
    'fast/fast_program.cpp', '../rule/program.cpp', 'faults/operation_faults.cpp', 'math/exact_math.cpp', 'math/math_table.cpp',
    'mpfr/bitwise_opinion.cpp', 'mpfr/real.cpp', 'mpfr/second_opinion.cpp', 'warp/warp_reference.cpp',
    include_directories: src_include,
    dependencies: [mpfr_dep, threads_dep],
    override_options: ['unity=on', 'unity_size=16'],
  ),
  include_directories: src_include,
  dependencies: [mpfr_dep, threads_dep],
)
