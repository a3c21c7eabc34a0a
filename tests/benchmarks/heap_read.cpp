// The speed limit for a scan: every word of a mapped file, summed on every core.
#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <thread>
#include <vector>

int main(int /*argc*/, char** argv) {
  constexpr size_t kPiece = (4 << 20) / sizeof(uint64_t);
  const size_t size = std::filesystem::file_size(argv[1]);
  const auto* words =
      static_cast<const uint64_t*>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, open(argv[1], O_RDONLY), 0));
  const size_t count = size / sizeof(uint64_t);
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> sum = 0;
  std::vector<std::thread> threads(std::thread::hardware_concurrency());
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (size_t at = next.fetch_add(kPiece); at < count; at = next.fetch_add(kPiece))
        sum += std::accumulate(words + at, words + std::min(at + kPiece, count), uint64_t{0});
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("%llu\n", static_cast<unsigned long long>(sum));
}
