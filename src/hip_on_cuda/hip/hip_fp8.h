// HIP's name for CUDA's fp8 header.
// The types and functions under test on the nvidia target are CUDA's own.
#pragma once

#include <cuda_fp8.h>
