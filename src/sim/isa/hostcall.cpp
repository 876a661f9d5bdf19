// Takes packets from the ready stack of a hostcall buffer, and serves each of their lanes.
// The layouts are those of the device libraries' hostcall_impl.cl and services.cl.
#include "sim/isa/hostcall.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "sim/runtime/allocations.hpp"

namespace hipsweep::isa {
namespace {

// One for each wave that may be in flight, and the first, which stands for none.
constexpr u64 packet_count = 1024;
constexpr u32 printf_service = 2, memory_service = 3;
constexpr u64 slab_alignment = 1 << 21, heap_bytes = 1 << 17;
constexpr const char* heap_name = "the device's heap";

struct Header {
  u64 next, active_lanes;
  u32 service, is_waiting;
};

struct Payload {
  u64 slots[max_lanes][8];
};

struct Buffer {
  Header* headers;
  Payload* payloads;
  u64* doorbell;
  u64 free_stack, ready_stack, index_mask;
};

// The text that starts at `next`, which then moves to the word after it.
std::string take_text(const u64*& next) {
  std::string text = reinterpret_cast<const char*>(next);
  next += text.size() / 8 + 1;
  return text;
}

// A message is a word that chooses the stream, the format, and a word or a text for each field.
int print(std::vector<u64> message) {
  const u64* const end = message.data() + message.size();
  std::FILE* const to = (message.front() & 1) != 0 ? stderr : stdout;
  const u64* next = message.data() + 1;
  const std::string format = take_text(next);
  int printed = 0;
  for (std::size_t at = 0; at < format.size();) {
    const std::size_t last =
        format[at] == '%' ? format.find_first_of("diouxXfFeEgGaAcsp%", at + 1) : at;
    if (last == std::string::npos) break;
    std::string field = format.substr(at, last + 1 - at);
    at = last + 1;
    while (field.size() > 1 && field.find('*') != std::string::npos && next < end) {
      field.replace(field.find('*'), 1, std::to_string(i32(*next++)));
    }
    if (field.size() == 1 || field.back() == '%') {
      printed += std::fprintf(to, "%c", field.back());
    } else if (next >= end || field.find('n') != std::string::npos) {
      break;
    } else if (field.back() == 's') {
      printed += std::fprintf(to, field.c_str(), take_text(next).c_str());
    } else if (std::strchr("fFeEgGaA", field.back()) != nullptr) {
      printed += std::fprintf(to, field.c_str(), std::bit_cast<double>(*next++));
    } else {
      printed += std::fprintf(to, field.c_str(), *next++);
    }
  }
  return printed;
}

runtime::ScopedRange reachable(const auto& elements) {
  return runtime::scoped_range(elements.data(), std::span(elements).size_bytes(),
                               runtime::Memory::internal, "the buffer of printf and malloc");
}

class Host {
 public:
  Host() {
    for (u64 index = 1; index < packet_count; ++index)
      headers_[index].next = (index + 1) % packet_count;
  }

  [[nodiscard]] u64 address() const { return reinterpret_cast<u64>(&buffer_); }

  void answer() {
    for (u64 packet = std::exchange(buffer_.ready_stack, 0); packet != 0;) {
      Header& header = headers_[packet % packet_count];
      if (header.service != printf_service && header.service != memory_service) {
        throw Unmodelled("hostcall service " + std::to_string(header.service));
      }
      for_each_lane(header.active_lanes, [&](int lane) {
        u64* const slots = payloads_[packet % packet_count].slots[lane];
        header.service == printf_service ? add_to_message(slots) : allocate_or_release(slots);
      });
      packet = header.next;
      header.is_waiting = 0;
    }
  }

 private:
  // The first slot has a bit for the first part and one for the last, a count of words, and an id.
  void add_to_message(u64* slots) {
    const u64 id = (slots[0] & 1) != 0 ? ++last_id_ : slots[0] >> 8;
    std::vector<u64>& message = messages_[id];
    message.insert(message.end(), slots + 1, slots + 1 + (slots[0] >> 5 & 7));
    const bool is_last = (slots[0] & 2) != 0;
    slots[0] = is_last ? print(std::move(messages_.extract(id).mapped())) : id << 8;
  }

  // An address to release, or else a size.
  static void allocate_or_release(u64* slots) {
    void* memory = reinterpret_cast<void*>(slots[0]);
    if (memory != nullptr) {
      runtime::remove_range(memory, runtime::Memory::internal);
      return std::free(memory);
    }
    slots[0] =
        posix_memalign(&memory, slab_alignment, slots[1]) == 0 ? reinterpret_cast<u64>(memory) : 0;
    runtime::add_range(memory, slots[1], runtime::Memory::internal, heap_name);
  }

  std::vector<Header> headers_ = std::vector<Header>(packet_count);
  std::vector<Payload> payloads_ = std::vector<Payload>(packet_count);
  std::array<u64, 8> doorbell_{};
  Buffer buffer_{headers_.data(), payloads_.data(), doorbell_.data(), 1, 0, packet_count - 1};
  std::map<u64, std::vector<u64>> messages_;
  u64 last_id_ = 0;
  const std::array<runtime::ScopedRange, 4> ranges_{reachable(headers_), reachable(payloads_),
                                                    reachable(doorbell_),
                                                    reachable(std::span(&buffer_, 1))};
};

Host& host() {
  thread_local Host own;
  return own;
}

}  // namespace

u64 hostcall_buffer() { return host().address(); }

u64 device_heap() {
  alignas(4096) static std::array<std::byte, heap_bytes> heap{};
  [[maybe_unused]] static const bool is_added =
      runtime::add_range(heap.data(), heap.size(), runtime::Memory::internal, heap_name);
  return reinterpret_cast<u64>(heap.data());
}

void answer_hostcalls() { host().answer(); }

}  // namespace hipsweep::isa
