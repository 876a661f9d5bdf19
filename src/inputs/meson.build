inputs_dep = declare_dependency(
  link_with: static_library('inputs', 'edges.cpp', 'expression_cases.cpp', 'plan.cpp', include_directories: src_include),
  include_directories: src_include,
)
