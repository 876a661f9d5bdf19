// The part of HIP's kernel language that CUDA spells differently.
// With hip_runtime_api.h it lets a small HIP program build for the nvidia target.
#pragma once

#include <cassert>
#include <cstdio>

#include "hip_runtime_api.h"

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, blocks, threads, shared_bytes, stream, ...) \
  kernel<<<blocks, threads, shared_bytes, stream>>>(__VA_ARGS__)
