// HIP's streams and events. All work has finished when its call returns, unless its stream is being
// captured. So a stream holds little but that capture, and an event little but a time.
#include <atomic>
#include <chrono>
#include <optional>

#include "sim/runtime/graph.hpp"

namespace hipsweep::runtime {

// Each node follows the one before, which keeps the order of every stream that joins.
struct Capture {
  std::unique_ptr<ihipGraph> graph = std::make_unique<ihipGraph>();
  unsigned long long id = 0;

  void add(Step step) const {
    hipGraphNode* const last = graph->nodes.empty() ? nullptr : graph->nodes.back().get();
    graph->add(std::move(step), {&last, last != nullptr ? 1U : 0U});
  }
};

}  // namespace hipsweep::runtime

struct ihipStream_t {
  unsigned flags = 0;
  int priority = 0;
  std::shared_ptr<hipsweep::runtime::Capture> began = {};
  std::weak_ptr<hipsweep::runtime::Capture> capture = {};  // its own, or one that it has joined
};

struct ihipEvent_t {
  std::optional<std::chrono::steady_clock::time_point> recorded;
  std::weak_ptr<hipsweep::runtime::Capture> capture;
};

namespace hipsweep::runtime {
namespace {

// Null, hipStreamLegacy and hipStreamPerThread are the numbers up to 2.
bool is_built_in(hipStream_t stream) { return reinterpret_cast<uintptr_t>(stream) <= 2; }

// The first two are never captured.
ihipStream_t& state_of(hipStream_t stream) {
  static auto* const legacy = new ihipStream_t;  // never destroyed: static destructors may launch
  thread_local auto* const own = new ihipStream_t;
  return !is_built_in(stream) ? *stream : stream == hipStreamPerThread ? *own : *legacy;
}

}  // namespace

hipError_t submit(hipStream_t stream, hipGraphNodeType type, std::function<hipError_t()> work) {
  const auto capture = state_of(stream).capture.lock();
  if (capture == nullptr) return work();
  capture->add({type, std::move(work)});
  return hipSuccess;
}

hipError_t submit(hipStream_t stream, const KernelCall& call) {
  const auto capture = state_of(stream).capture.lock();
  if (capture == nullptr) return launch_checked(call);
  Step step{};
  const hipError_t error = save(call, step);
  if (error == hipSuccess) capture->add(std::move(step));
  return error;
}

}  // namespace hipsweep::runtime

using namespace hipsweep::runtime;

extern "C" {

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  if (stream == nullptr) return failure(hipErrorInvalidValue);
  return answer(stream, new ihipStream_t{flags, std::clamp(priority, -1, 1)});
}
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, 0); }

hipError_t hipStreamDestroy(hipStream_t stream) {
  if (is_built_in(stream)) return failure(hipErrorInvalidHandle);
  delete stream;
  return hipSuccess;
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 1;
  if (greatest != nullptr) *greatest = -1;
  return hipSuccess;
}
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return answer(priority, state_of(stream).priority);
}
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return answer(flags, state_of(stream).flags);
}
hipError_t hipStreamGetDevice(hipStream_t /*stream*/, hipDevice_t* device) {
  return answer(device, 0);
}
int hipGetStreamDeviceId(hipStream_t /*stream*/) { return 0; }

hipError_t hipDeviceSynchronize() { return hipSuccess; }
hipError_t hipStreamQuery(hipStream_t stream) {
  return require(state_of(stream).capture.expired(), hipErrorStreamCaptureUnsupported);
}
hipError_t hipStreamSynchronize(hipStream_t stream) { return hipStreamQuery(stream); }

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  if (event == nullptr) return failure(hipErrorInvalidHandle);
  if (event->capture.expired()) return hipSuccess;
  if (&state_of(stream) == &state_of(nullptr)) return failure(hipErrorStreamCaptureImplicit);
  state_of(stream).capture = event->capture;
  return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  if (function == nullptr) return failure(hipErrorInvalidValue);
  return submit(stream, hipGraphNodeTypeHost, [=] {
    function(data);
    return hipSuccess;
  });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned /*flags*/) {
  if (callback == nullptr) return failure(hipErrorInvalidValue);
  const hipError_t error = hipStreamQuery(stream);
  if (error == hipSuccess) callback(stream, hipSuccess, data);
  return error;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  static std::atomic<unsigned long long> captures = 0;
  ihipStream_t& state = state_of(stream);
  if (&state == &state_of(nullptr)) return failure(hipErrorStreamCaptureUnsupported);
  if (!state.capture.expired()) return failure(hipErrorIllegalState);
  state.capture = state.began = std::make_shared<Capture>();
  state.began->id = ++captures;
  return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  if (graph == nullptr) return failure(hipErrorInvalidValue);
  ihipStream_t& state = state_of(stream);
  const auto ended = std::move(state.began);
  if (ended != nullptr) return answer(graph, ended->graph.release());
  return failure(state.capture.expired() ? hipErrorIllegalState : hipErrorStreamCaptureUnmatched);
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                   unsigned long long* id) {
  const auto capture = state_of(stream).capture.lock();
  if (capture != nullptr && id != nullptr) *id = capture->id;
  return answer(status, capture ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone);
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  thread_local hipStreamCaptureMode own = hipStreamCaptureModeGlobal;
  return mode != nullptr ? answer(mode, std::exchange(own, *mode)) : failure(hipErrorInvalidValue);
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return event != nullptr ? answer(event, new ihipEvent_t) : failure(hipErrorInvalidValue);
}
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return hipEventCreate(event);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return require(event != nullptr, hipErrorInvalidHandle);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  if (event == nullptr) return failure(hipErrorInvalidHandle);
  event->recorded = std::chrono::steady_clock::now();
  event->capture = state_of(stream).capture;
  return hipSuccess;
}
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned /*flags*/) {
  return hipEventRecord(event, stream);
}

hipError_t hipEventQuery(hipEvent_t event) {
  return require(event != nullptr, hipErrorInvalidHandle);
}
hipError_t hipEventSynchronize(hipEvent_t event) { return hipEventQuery(event); }

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  if (start == nullptr || stop == nullptr || !start->recorded || !stop->recorded)
    return failure(hipErrorInvalidHandle);
  return answer(
      milliseconds,
      std::chrono::duration<float, std::milli>(*stop->recorded - *start->recorded).count());
}

}  // extern "C"
