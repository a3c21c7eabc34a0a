// What must come before an interface for a compiler to accept it: imports, forward declarations and structs.
#pragma once

#include <string>
#include <unordered_set>

#include "commands/output/text_writer.h"
#include "decoder/objc/type_encoding.h"

namespace objc_isa {

// Each line is written once in a file.
class HeaderNeeds {
public:
  explicit HeaderNeeds(TextWriter& text) : text_(text) {}

  void startFile() { written_.clear(); }
  void require(std::string line);
  // For a class whose own header is nowhere to be had.
  void requireStandIn(std::string_view cls);
  void requireType(const Type& type, bool isBehindPointer = false);

private:
  void requireNames(std::string_view names);
  void requireRecord(const Type& record, bool isBehindPointer);
  void importIfPresent(std::string_view framework);

  void writeGuarded(std::string_view guard, std::string_view condition, std::string_view declaration);

  TextWriter& text_;
  std::unordered_set<std::string> written_;
};

}  // namespace objc_isa
