// One command's answer, as text or as one line of JSON, and the notes that follow it.
#pragma once

#include <algorithm>
#include <utility>

#include "commands/output/json_writer.h"
#include "commands/output/text_writer.h"

namespace objc_isa {

enum class Format : bool { Text, Json };

class Reply {
public:
  Reply(Format format, TextWriter& text, JsonWriter& json) : format_(format), text_(text), json_(json) {}

  bool isJson() const { return format_ == Format::Json; }
  TextWriter& text() { return text_; }
  // Inside the answer's object. A command that is going to fail must not have called this.
  JsonWriter& json() {
    if (!std::exchange(isOpen_, true)) json_.beginObject();
    return json_;
  }

  // Why something is unknown, or what a guess rests on.
  void note(std::string text) {
    if (std::ranges::find(notes_, text) == notes_.end()) notes_.push_back(std::move(text));
  }
  void noteAll(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) note(text);
  }

  void noteLimit(uint64_t limit, std::string_view what) {
    const std::string listed = limit == 1 ? fmt::format("of the {} is", what) : fmt::format("{} {} are", limit, what);
    note(fmt::format("only the first {} listed; --limit 0 lists them all", listed));
  }
  // Keeps the first `limit` of them, with a note if there were more.
  template <class Item>
  void shorten(std::vector<Item>& items, uint64_t limit, std::string_view what) {
    if (items.size() <= limit) return;
    noteLimit(limit, what);
    items.erase(items.begin() + static_cast<ptrdiff_t>(limit), items.end());
  }

  const std::vector<std::string>& notes() const { return notes_; }
  // Among headers, a note must be a comment.
  void commentNotes() { notePrefix_ = "// note: "; }

  // The whole answer, in a format that has no room for notes after it.
  void document(std::string_view contents) {
    if (isJson()) return json().field("document", contents);
    notePrefix_ = {};
    text_.unfolded().page(contents);
  }

  // For a command with many inputs, each of which gets a JSON object and a line of its own.
  void endJsonLine() {
    finish();
    notes_.clear();
    isOpen_ = false;
    hasEndedLine_ = true;
  }

  void finish() {
    if (hasEndedLine_ && !isOpen_) return;
    if (!isJson()) {
      TextWriter text = notePrefix_.starts_with("//") ? text_.unfolded() : text_;
      for (const std::string& note : notes_) {
        if (!notePrefix_.empty()) text.line(Style::Caution, "{}{}", notePrefix_, note);
      }
      return;
    }
    json().values("notes", notes_);
    json_.endObject();
    json_.endDocument();
  }

private:
  Format format_;
  TextWriter& text_;
  JsonWriter& json_;
  std::string_view notePrefix_ = "note: ";
  bool isOpen_ = false;
  bool hasEndedLine_ = false;
  std::vector<std::string> notes_;
};

}  // namespace objc_isa
