# Builds the runner, the emulator, the units of cells and the tests for one toolchain.
# Meson's C++ compiler builds the host programs only; toolchain/ drives the compiler under test.

project('hipsweep', 'cpp',
  version: files('VERSION'),
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'buildtype=custom', 'optimization=2',
                    'debug=false', 'b_lundef=false'],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
source_root = meson.project_source_root()
build_root = meson.project_build_root()

# `env` rather than Meson's own wrapper, which would start a second Python for every unit.
with_project = [find_program('env'), 'PYTHONPATH=' + source_root]

asked = []
foreach name : ['target', 'arch', 'hip', 'compiler', 'flags', 'matrix']
  asked += '--@0@=@1@'.format(name, get_option(name))
endforeach
configured = run_command(
  with_project, get_option('deps') == '' ? [] : ['HIPSWEEP_DEPS=' + get_option('deps')],
  find_program('python3'), '-P', '-m', 'toolchain.configure', build_root, asked,
  check: false,
)
if configured.returncode() != 0
  error(configured.stderr().strip())
endif
found = {}
foreach line : configured.stdout().strip().split('\n')
  pair = line.split('\t')
  found += {pair[0]: found.get(pair[0], []) + [pair[1]]}
endforeach

target = found['target'][0]
python = find_program(found['python'][0])
python_module = with_project + [python, '-P', '-m']
compile_module = python_module + ['toolchain.module', build_root]

src_include = include_directories('src')
threads_dep = dependency('threads')
mpfr_dep = [cpp.find_library('mpfr'), cpp.find_library('gmp')]
json_dep = declare_dependency()
cpp.has_header('nlohmann/json.hpp', required: true)

# A system folder given again by -isystem would break the C++ library's include order.
catch2_prefix = found['catch2'][0]
catch2_args = catch2_prefix == '/usr' ? [] : ['-isystem' + catch2_prefix / 'include']
catch2_bare_dep = declare_dependency(
  compile_args: catch2_args,
  dependencies: cpp.find_library('Catch2', dirs: catch2_prefix / 'lib'),
)
catch2_dep = declare_dependency(
  dependencies: [cpp.find_library('Catch2Main', dirs: catch2_prefix / 'lib'), catch2_bare_dep],
)

hip_root = found['hip_root'][0]
hip_args = ['-DHIPSWEEP_TARGET_' + target.to_upper()]
hip_args += hip_root == '/usr' ? [] : ['-isystem' + hip_root / 'include']
hip_headers_dep = declare_dependency(
  compile_args: hip_args + (target == 'nvidia' ? [] : ['-D__HIP_PLATFORM_AMD__']),
  include_directories: target == 'nvidia' ? 'toolchain/hip_on_cuda' : [],
)

runtime_dir = found['runtime_dir'][0]
module_tools = []
if target == 'nvidia'
  # Static, so that a bundle needs only the driver and MPFR.
  hip_runtime_dep = declare_dependency(
    dependencies: [hip_headers_dep, cpp.find_library('cudart_static', dirs: runtime_dir), threads_dep],
    link_args: ['-ldl', '-lrt', '-static-libstdc++', '-static-libgcc'],
  )
elif target == 'amd'
  # The runtime's own needs are met at run time, from its folder.
  hip_runtime_dep = declare_dependency(
    dependencies: hip_headers_dep,
    link_args: [runtime_dir / 'libamdhip64.so', '-Wl,-rpath,' + runtime_dir,
                '-Wl,--allow-shlib-undefined'],
  )
else
  llvm_config = find_program('llvm-config-22')
  llvm_dep = declare_dependency(
    compile_args: '-isystem' + run_command(llvm_config, '--includedir', check: true).stdout().strip(),
    link_args: run_command(llvm_config, '--ldflags', '--libs', check: true).stdout().split(),
  )
  boost_context_dep = cpp.find_library('boost_context', static: true)
  hip_runtime_dep = hip_headers_dep
  if fs.exists('src/emu/meson.build')
    subdir('src/emu')
    hip_runtime_dep = declare_dependency(dependencies: [hip_headers_dep, emu_runtime_dep])
    module_tools = emu_tools
    alias_target('emu-tools', emu_tools)
  endif
endif

shared_modules = []
foreach folder : ['src/numeric', 'src/inputs', 'src/oracle', 'src/sweep', 'src/runner', 'bench',
                  'generated', 'tests']
  if fs.exists(folder / 'meson.build') and (folder != 'generated' or fs.exists('generator/__main__.py'))
    subdir(folder)
  endif
endforeach

# All that running a unit needs, besides the unit.
runtime = [get_variable('rendered', []), get_variable('known', []), shared_modules]
if is_variable('rendered')
alias_target('runtime', runtime)
endif
