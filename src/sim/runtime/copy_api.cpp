// HIP's copies and fills. Each is a box of rows, and each row is checked against its allocation.
// A pointer says where its memory is, so a copy's stated direction is ignored, as in AMD's runtime.
#include <hip/hip_version.h>

#include <algorithm>

#include "sim/runtime/allocations.hpp"
#include "sim/runtime/api.hpp"

namespace hipsweep::runtime {
namespace {

#if HIP_VERSION_MAJOR >= 7
using HostSource = const void*;
#else
using HostSource = void*;
#endif

hipPitchedPtr pitched(const void* pointer, size_t pitch, size_t height = 1) {
  return {const_cast<void*>(pointer), pitch, pitch, height};
}

void* row_of(const hipPitchedPtr& box, size_t y, size_t z, size_t x = 0) {
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(box.ptr) +
                                 (z * box.ysize + y) * box.pitch + x);
}

template <class Body>
hipError_t for_rows(hipExtent extent, Body body) {
  for (size_t z = 0; z < extent.depth && extent.width != 0; ++z) {
    for (size_t y = 0; y < extent.height; ++y) {
      if (!body(y, z)) return failure(hipErrorInvalidValue);
    }
  }
  return hipSuccess;
}

hipError_t copy_box(hipStream_t stream, hipPitchedPtr to, hipPitchedPtr from, hipExtent extent) {
  if (extent.width > std::min(to.pitch, from.pitch)) return failure(hipErrorInvalidPitchValue);
  return submit(stream, hipGraphNodeTypeMemcpy, [=] {
    return for_rows(extent, [&](size_t y, size_t z) {
      return checked_copy(row_of(to, y, z), row_of(from, y, z), extent.width);
    });
  });
}

// The extent's width is in bytes.
template <class Element>
hipError_t fill_box(hipStream_t stream, hipPitchedPtr to, Element value, hipExtent extent) {
  if (extent.width > to.pitch) return failure(hipErrorInvalidValue);
  return submit(stream, hipGraphNodeTypeMemset, [=] {
    return for_rows(extent, [&](size_t y, size_t z) {
      auto* const row = static_cast<Element*>(row_of(to, y, z));
      if (!checked_fill(row, value, extent.width)) return false;
      if (sizeof value > 1) std::fill_n(row, extent.width / sizeof value, value);
      return true;
    });
  });
}

template <class Element>
hipError_t fill_row(hipStream_t stream, void* to, Element value, size_t count) {
  if (count > SIZE_MAX / sizeof value) return failure(hipErrorInvalidValue);
  return fill_box(stream, pitched(to, SIZE_MAX), value, {count * sizeof value, 1, 1});
}

}  // namespace
}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* given, hipStream_t stream) {
  if (given == nullptr || given->srcArray != nullptr || given->dstArray != nullptr)
    return failure(hipErrorInvalidValue);
  const auto moved = [](hipPitchedPtr box, hipPos by) {
    return pitched(row_of(box, by.y, by.z, by.x), box.pitch, box.ysize);
  };
  return copy_box(stream, moved(given->dstPtr, given->dstPos), moved(given->srcPtr, given->srcPos),
                  given->extent);
}
hipError_t hipMemcpy3D(const hipMemcpy3DParms* given) { return hipMemcpy3DAsync(given, nullptr); }

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind /*kind*/,
                            hipStream_t stream) {
  return copy_box(stream, pitched(to, to_pitch), pitched(from, from_pitch), {width, height, 1});
}
hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
  return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, kind, stream);
}
hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return hipMemcpyAsync(to, from, bytes, kind, nullptr);
}

hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                              size_t bytes, hipStream_t stream) {
  if (const hipError_t error = check_device(to_device | from_device)) return error;
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
}
hipError_t hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return hipMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

hipError_t hipMemcpyHtoDAsync(void* to, HostSource from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
}
hipError_t hipMemcpyDtoHAsync(void* to, void* from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
}
hipError_t hipMemcpyDtoDAsync(void* to, void* from, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream);
}
hipError_t hipMemcpyHtoD(void* to, HostSource from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoH(void* to, void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDefault);
}
hipError_t hipMemcpyDtoD(void* to, void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, hipMemcpyDefault);
}

hipError_t hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream) {
  return fill_box(stream, to, uint8_t(value), extent);
}
hipError_t hipMemset3D(hipPitchedPtr to, int value, hipExtent extent) {
  return hipMemset3DAsync(to, value, extent, nullptr);
}
hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
  return hipMemset3DAsync(pitched(to, pitch), value, {width, height, 1}, stream);
}
hipError_t hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return hipMemset2DAsync(to, pitch, value, width, height, nullptr);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return fill_row(stream, to, uint8_t(value), bytes);
}
hipError_t hipMemsetD8Async(void* to, unsigned char value, size_t count, hipStream_t stream) {
  return fill_row(stream, to, value, count);
}
hipError_t hipMemsetD16Async(void* to, unsigned short value, size_t count, hipStream_t stream) {
  return fill_row(stream, to, value, count);
}
hipError_t hipMemsetD32Async(void* to, int value, size_t count, hipStream_t stream) {
  return fill_row(stream, to, value, count);
}
hipError_t hipMemset(void* to, int value, size_t bytes) {
  return fill_row(nullptr, to, uint8_t(value), bytes);
}
hipError_t hipMemsetD8(void* to, unsigned char value, size_t count) {
  return fill_row(nullptr, to, value, count);
}
hipError_t hipMemsetD16(void* to, unsigned short value, size_t count) {
  return fill_row(nullptr, to, value, count);
}
hipError_t hipMemsetD32(void* to, int value, size_t count) {
  return fill_row(nullptr, to, value, count);
}

}  // extern "C"
