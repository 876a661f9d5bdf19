// HIP's name for CUDA's bf16 header.
// The types and functions under test on the nvidia target are CUDA's own.
#pragma once

#include <cuda_bf16.h>

using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
