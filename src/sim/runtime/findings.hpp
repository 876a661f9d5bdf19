// What a program is checked for, and how a finding reaches the user: as a compiler's error on
// stderr, and as exit status 1 where the program would have given 0.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hipsweep::runtime {

// The matrix's runner checks nothing, since a crash is one of its verdicts. HIPSWEEP_CHECK=1 asks
// for everything.
enum class Checking : uint8_t { nothing, addresses, everything };

Checking checking();

struct Remark {
  std::string place;  // FILE:LINE:COLUMN, or what stands for it where there are no line tables
  std::string text;
};

// Prints it, unless this kind has been reported at this place.
void report(std::string_view kind, const Remark& error, const std::vector<Remark>& notes = {});
// `exec` cannot trust an exit status alone: a script may drop it, and a program may ignore a failed
// launch. So each process adds a line about these to the file that HIPSWEEP_OUTCOMES names.
// The value is the status that `exec` then gives in place of 0.
enum class Outcome : uint8_t { kernel_ran, finding, kernel_not_run };

void tell_exec(Outcome outcome, const std::string& text = {});

// Ends the process after a finding that a GPU would not survive.
[[noreturn]] void stop();

// The host's return addresses, innermost first. Those that are not needed are null.
using CallStack = std::array<void*, 12>;

CallStack call_stack();
// The place in the program from which the runtime was called. Each engine defines it.
std::string place_of_call(const CallStack& calls);

// As in "1 byte" and "8 bytes".
std::string counted_bytes(uint64_t count);
std::string hexadecimal(uint64_t number);

}  // namespace hipsweep::runtime
