// Text that grows by millions of short pieces. std::string would call memcpy for each, which branches on the size, and
// would fill new room with zeros. Here the room is kept, so a writer may copy whole blocks past the end.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

namespace objc_isa {

constexpr size_t kTextWord = 8;
constexpr size_t kTextBlock = 4 * kTextWord;

// Gives the end of the copy. Near the end of `text` the words overlap, so nothing past it is read or written.
inline char* copyText(std::string_view text, char* out) {
  if (text.size() < kTextWord || text.size() > kTextBlock) return out + text.copy(out, text.size());
  for (size_t word = 0; word < kTextBlock; word += kTextWord) {
    const size_t at = std::min(word, text.size() - kTextWord);
    std::memcpy(out + at, &text[at], kTextWord);
  }
  return out + text.size();
}

class PaddedText {
public:
  std::string_view view() const { return {bytes_.data(), size_}; }
  size_t size() const { return size_; }
  void cutTo(size_t size) { size_ = size; }

  // At least `size` bytes after the text, of which `endAt` keeps some.
  char* room(size_t size) {
    if (size_ + size > bytes_.size()) bytes_.resize(2 * (size_ + size));
    return bytes_.data() + size_;
  }
  void endAt(const char* end) { size_ = static_cast<size_t>(end - bytes_.data()); }

  [[gnu::always_inline]] PaddedText& append(std::string_view text) {
    endAt(copyText(text, room(text.size())));
    return *this;
  }

private:
  std::vector<char> bytes_;
  size_t size_ = 0;
};

}  // namespace objc_isa
