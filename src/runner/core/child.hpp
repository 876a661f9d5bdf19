// A child process that is spoken to in lines, and that does not outlive its parent.
// The runner keeps its worker in one, and the Catch2 cases keep the driver in one.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace hipsweep {

class Child {
 public:
  explicit Child(const std::vector<std::string>& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  // A child that has ended is noticed by `receive`.
  void send(const std::string& line) const;
  // Empty if the child ended, or was silent for longer than `patience`; `timed_out` says which.
  std::optional<std::string> receive(std::optional<std::chrono::milliseconds> patience = {});
  bool timed_out() const { return timed_out_; }
  // Ends the child, and says how it ended: "Segmentation fault", or "exit status 3".
  std::string stop();

 private:
  pid_t process_ = 0;
  int socket_ = -1;
  std::string received_;
  bool timed_out_ = false;
};

}  // namespace hipsweep
