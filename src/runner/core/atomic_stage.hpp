// The memory in which an atomic cell's launches run. The runner keeps it, and it grows on demand.
// A launch's tables lie side by side, so that one transfer each way serves them all.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runner/core/device.hpp"

namespace hipsweep {

class AtomicStage {
 public:
  // Sections of these sizes, at the host's addresses. They replace all earlier ones. In pinned
  // memory the device sees the same bytes; otherwise it has a copy.
  template <std::size_t Count>
  std::array<u8*, Count> lay_out(bool pinned, const std::size_t (&sizes)[Count]) {
    const auto padded = [](std::size_t bytes) { return (bytes + 255) / 256 * 256; };
    used_ = 0;
    for (const std::size_t size : sizes) used_ += padded(size);
    if (pinned) {
      host_ = device_ = pinned_.at_least(used_);
    } else {
      if (mirror_.size() < used_ / sizeof(u128)) mirror_.resize(used_ / sizeof(u128));
      host_ = reinterpret_cast<u8*>(mirror_.data());
      device_ = global_.at_least(used_);
    }
    std::array<u8*, Count> sections{host_};
    for (std::size_t k = 1; k < Count; ++k) sections[k] = sections[k - 1] + padded(sizes[k - 1]);
    return sections;
  }

  template <class T>
  T* on_device(T* place) const {
    return reinterpret_cast<T*>(device_ + (reinterpret_cast<const u8*>(place) - host_));
  }

  void send(const u8* place, std::size_t bytes) const {
    if (host_ != device_) device::copy_to_device(device_ + (place - host_), place, bytes);
  }
  void send_all() const { send(host_, used_); }

  // These wait for earlier launches.
  void fetch(u8* place, std::size_t bytes) const {
    if (host_ == device_) return device::synchronize();
    device::copy_to_host(place, on_device(place), bytes);
  }
  void fetch_from(u8* place) const { fetch(place, host_ + used_ - place); }

 private:
  struct Allocation {
    void* (*allocate)(std::size_t);
    std::unique_ptr<void, void (*)(void*)> memory;
    std::size_t bytes = 0;

    u8* at_least(std::size_t wanted) {
      if (bytes < wanted) {
        memory.reset(allocate(wanted));
        bytes = wanted;
      }
      return static_cast<u8*>(memory.get());
    }
  };

  Allocation global_{device::allocate, {nullptr, device::release}};
  Allocation pinned_{device::allocate_pinned, {nullptr, device::release_pinned}};
  std::vector<u128> mirror_;
  u8* host_ = nullptr;
  u8* device_ = nullptr;
  std::size_t used_ = 0;
};

}  // namespace hipsweep
