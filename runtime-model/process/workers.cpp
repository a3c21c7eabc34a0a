#include "runtime-model/process/workers.h"

#include <atomic>
#include <future>
#include <thread>

namespace objc_isa {

size_t mostWorkers() {
  static const size_t count = std::max(std::thread::hardware_concurrency(), 1U);
  return count;
}

void runTasks(const Process& process, std::string_view title, size_t workers, size_t tasks,
              const std::function<void(size_t, size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&](size_t worker) {
    for (size_t task = next++; task < tasks; task = next++) {
      if (worker == 0) process.progress(title, task, tasks);
      work(worker, task);
    }
  };
  // A future waits for its thread as it is destroyed, so none outlives an interruption.
  std::vector<std::future<void>> others;
  try {
    for (size_t worker = 1; worker < std::min(workers, mostWorkers()); ++worker)
      others.push_back(std::async(drain, worker));
    drain(0);
  } catch (...) {
    next = tasks;
    throw;
  }
  for (std::future<void>& other : others) other.get();
}

}  // namespace objc_isa
