atomic_tests = executable('atomic_tests', 'history_test.cpp', 'rule_test.cpp',
  dependencies: [oracle_dep, inputs_dep, catch2_dep],
  override_options: ['optimization=1'],
)
test('atomic-oracle', atomic_tests, suite: 'core')
