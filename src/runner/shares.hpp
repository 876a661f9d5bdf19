// Spreads the host's judging over threads.
// Results come back in order, so they do not depend on the number of threads.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "numeric/bits.hpp"

namespace hipsweep {

// Threads that last as long as the process. Starting one takes as long as a share's work, and MPFR
// would compute its constants again in each.
class Helpers {
 public:
  // At least so many. It may throw, so it comes before any task is given.
  static Helpers& started(u32 count) {
    static Helpers& all = *new Helpers;
    const std::lock_guard lock(all.mutex_);
    for (; all.started_ < count; ++all.started_) std::thread(&Helpers::serve, &all).detach();
    return all;
  }

  void give(std::packaged_task<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }

 private:
  void serve() {
    for (;;) {
      std::unique_lock lock(mutex_);
      has_task_.wait(lock, [&] { return !tasks_.empty(); });
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::packaged_task<void()>> tasks_;
  u32 started_ = 0;
};

// What `work(begin, end)` gives on consecutive shares of `count`. The caller takes the first.
template <class Work>
auto in_shares(u32 count, u32 threads, const Work& work) {
  Helpers& helpers = Helpers::started(threads - 1);
  const u32 share = greater((count + threads - 1) / threads, 1U);
  std::vector<decltype(work(0, 0))> results(greater((count + share - 1) / share, 1U));
  std::vector<std::future<void>> ends;
  for (u32 k = results.size(); k-- != 0;) {
    std::packaged_task<void()> task(
        [&, k] { results[k] = work(k * share, lesser((k + 1) * share, count)); });
    ends.push_back(task.get_future());
    k == 0 ? task() : helpers.give(std::move(task));
  }
  // All must end before an exception takes away what they use.
  for (const std::future<void>& end : ends) end.wait();
  for (std::future<void>& end : ends) end.get();
  return results;
}

}  // namespace hipsweep
