#include "runner/core/child.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

namespace hipsweep {

Child::Child(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "starting " + command.front());
  }
  process_ = fork();
  if (process_ < 0) {
    throw std::system_error(errno, std::generic_category(), "starting " + command.front());
  }
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    execv(arguments.front(), arguments.data());
    _exit(127);
  }
  close(ends[1]);
  socket_ = ends[0];
}

void Child::send(const std::string& line) const {
  const std::string text = line + "\n";
  for (std::size_t sent = 0; sent < text.size();) {
    const ssize_t count = ::send(socket_, text.data() + sent, text.size() - sent, MSG_NOSIGNAL);
    if (count < 0) return;
    sent += count;
  }
}

std::optional<std::string> Child::receive(std::optional<std::chrono::milliseconds> patience) {
  std::size_t end = received_.find('\n');
  while (end == std::string::npos) {
    pollfd readable{socket_, POLLIN, 0};
    timed_out_ = poll(&readable, 1, patience ? static_cast<int>(patience->count()) : -1) == 0;
    std::array<char, 1 << 16> chunk;
    const ssize_t count = timed_out_ ? 0 : read(socket_, chunk.data(), chunk.size());
    if (count <= 0) return std::nullopt;
    received_.append(chunk.data(), count);
    end = received_.find('\n', received_.size() - count);
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

std::string Child::stop() {
  if (process_ == 0) return "stopped";
  // A child that has already ended keeps its own status.
  kill(process_, SIGKILL);
  close(socket_);
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace hipsweep
