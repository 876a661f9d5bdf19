# The mutants run on the host and see no toolchain, so one target's build is enough.
if target == 'emu'
  mutation = executable('mutation', 'main.cpp', 'mutants.cpp', 'subjects.cpp', 'trial.cpp',
    dependencies: runner_dep,
  )
  share = [build_root / 'generated', '--one-in', '40']
  test('mutation', mutation, args: share, depends: rendered, suite: 'core', timeout: 600)
  test('mutation-control', mutation,
    args: [build_root / 'generated', '--one-in', '200', '--control'],
    depends: rendered,
    suite: 'core',
    timeout: 600,
  )
endif
