mma_oracle = static_library('mma', 'errors.cpp', 'fit.cpp', 'instruction.cpp', 'manifest.cpp',
  dependencies: [inputs_dep, json_dep],
  override_options: ['unity=on', 'unity_size=16'],
)
kind_libraries += mma_oracle
kind_sources += files('example.cpp', 'mma_cell.cpp', 'pipeline.cpp')
shared_modules += custom_target(input: 'checker.hip', kwargs: checker_module)
