core_tests = executable('core_tests',
  'program_test.cpp', 'inputs_test.cpp', 'reference_test.cpp', 'scaled_reference_test.cpp',
  'fast_reference_test.cpp', 'fast_line_test.cpp', 'testfloat_test.cpp',
  'fault_model_test.cpp', 'integer_reference_test.cpp', 'plan_test.cpp',
  link_with: warp_oracle,
  dependencies: [oracle_dep, inputs_dep, catch2_dep],
)
test('core', core_tests, suite: 'core', workdir: source_root, timeout: 1800, priority: 1)
test('testfloat', core_tests, args: '[testfloat]', suite: 'core', workdir: source_root, verbose: true)
