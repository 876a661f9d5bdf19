// HIP's name for CUDA's fp4 header.
// The types and functions under test on the nvidia target are CUDA's own.
#pragma once

#include <cuda_fp4.h>
