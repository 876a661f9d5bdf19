// Names places and threads.
// See moment.hpp.
#include "sim/isa/checks/moment.hpp"

namespace hipsweep::isa::checks {
namespace {

std::string coordinates(runtime::Index3 point) {
  return "(" + std::to_string(point.x) + ", " + std::to_string(point.y) + ", " +
         std::to_string(point.z) + ")";
}

}  // namespace

std::string Moment::place(Site of) const {
  const Line own = line(*of.instruction);
  return own.is_users || of.call == nullptr ? own.place : line(*of.call).place;
}

std::string Moment::thread(u32 item) const {
  return "thread " + coordinates(runtime::point_at(item, launch->dispatch().block));
}

std::string Moment::who(u32 item) const {
  return "kernel " + short_name(launch->kernel().name) + ", block " + coordinates(block) + ", " +
         thread(item);
}

}  // namespace hipsweep::isa::checks
