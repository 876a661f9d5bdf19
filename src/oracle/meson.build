oracle_dep = declare_dependency(
  link_with: static_library('oracle',
    'atomic_contention.cpp', 'atomic_history.cpp',
    'fault_library.cpp', 'math_table.cpp', 'real.cpp', 'second_opinion.cpp',
    include_directories: src_include,
    dependencies: mpfr_dep,
  ),
  include_directories: src_include,
  dependencies: mpfr_dep,
)
