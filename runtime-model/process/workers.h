// Work on every CPU core. Process is not thread-safe, so the workers use only bytes that it has lent.
#pragma once

#include <functional>
#include <iterator>
#include <vector>

#include "runtime-model/process/process.h"

namespace objc_isa {

size_t mostWorkers();

// Calls `work(worker, task)` once for each task. Worker 0 is the caller's thread, and reports the progress.
void runTasks(const Process& process, std::string_view title, size_t workers, size_t tasks,
              const std::function<void(size_t, size_t)>& work);

// So that two workers never write to one cache line.
template <class T>
struct alignas(128) Padded : T {};

// Frees each part as it goes.
template <class Item>
std::vector<Item> joined(std::vector<std::vector<Item>> parts) {
  size_t count = 0;
  for (const std::vector<Item>& part : parts) count += part.size();
  std::vector<Item> all;
  all.reserve(count);
  for (std::vector<Item>& part : parts) {
    all.insert(all.end(), std::make_move_iterator(part.begin()), std::make_move_iterator(part.end()));
    part = std::vector<Item>();
  }
  return all;
}

}  // namespace objc_isa
