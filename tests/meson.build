# The project's own tests: each folder's Catch2 programs, and its pytest files as one test.

foreach folder : ['core', 'emu']
  if fs.exists(folder / 'meson.build') and (folder != 'emu' or target in ['emu', 'host'])
    subdir(folder)
  endif
endforeach

foreach folder : found.get('pytest', [])
  test('pytest-' + fs.name(folder), python,
    args: ['-m', 'pytest', '-q', folder],
    suite: 'python',
    workdir: source_root,
    timeout: 3600,
    priority: 1,
  )
endforeach
