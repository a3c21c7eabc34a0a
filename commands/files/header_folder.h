// One file for each interface. A name from the target cannot lead out of the folder, and a file is whole or absent.
#pragma once

#include <filesystem>
#include <map>
#include <unordered_map>

#include "runtime-model/analysis/classes/interfaces.h"

namespace objc_isa {

class HeaderFolder {
public:
  static OrError<HeaderFolder> create(const std::filesystem::path& path);

  // Distinct for each call, even where the file system ignores case.
  std::string nameFor(const Interface& interface);
  // The first name given to such a class or protocol, or empty.
  std::string fileOf(Interface::Kind kind, std::string_view name) const;
  OrError<void> write(const std::string& name, std::string_view contents) const;

private:
  explicit HeaderFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
  std::unordered_map<std::string, unsigned> uses_;
  std::map<std::pair<Interface::Kind, std::string_view>, std::string> files_;
};

}  // namespace objc_isa
