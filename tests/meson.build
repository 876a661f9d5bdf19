# The project's own tests: each folder's Catch2 programs, and its pytest files as one test.

foreach folder : found.get('catch2_folder', [])
  subdir(fs.name(folder))
endforeach

foreach folder : found['pytest']
  test('pytest-' + fs.name(folder), python,
    args: ['-m', 'pytest', '-q', folder],
    suite: 'python',
    workdir: source_root,
    timeout: 3600,
    priority: 1,
  )
endforeach
