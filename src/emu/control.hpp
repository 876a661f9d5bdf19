// What the emu runtime offers beyond HIP's API: seeded interleaving of work-items, so that a race
// shows on one core and replays.
#pragma once

#include <cstdint>

// While `resident_work_items` is not zero, a launch runs on the calling thread and keeps about that
// many work-items (whole blocks, at least one) in flight. It switches between them at the switch
// points of kernels annotated "hipsweep.interleave" or retargeted with --interleave. The order
// depends only on `seed` and on the launches since this call. The setting is the calling thread's.
extern "C" void hipsweep_emu_interleave(uint64_t seed, unsigned resident_work_items);
