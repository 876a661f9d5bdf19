inputs_dep = declare_dependency(
  link_with: static_library('inputs', 'controls.cpp', 'edges.cpp', 'expression_cases.cpp',
    'plan.cpp',
    dependencies: oracle_dep,
    override_options: ['unity=on', 'unity_size=16'],
  ),
  dependencies: oracle_dep,
)
