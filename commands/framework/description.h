// A command as data, for LLDB's registration, the man page and the shells' completions.
#pragma once

#include <string>
#include <vector>

namespace objc_isa {

struct OptionDescription {
  std::vector<std::string> names;  // "-t", "--target"
  std::string valueName;           // Empty for a flag or an operand.
  std::string help;
};

struct CommandDescription {
  std::string name;
  std::string summary;
  std::string example;
  std::string usage;  // The help, from the usage line on.
  std::vector<OptionDescription> operands, ownOptions, commonOptions;

  std::vector<OptionDescription> options() const {
    std::vector<OptionDescription> all = ownOptions;
    all.insert(all.end(), commonOptions.begin(), commonOptions.end());
    return all;
  }
};

}  // namespace objc_isa
