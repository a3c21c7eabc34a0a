// Names for the addresses in a crash record.
#pragma once

#include "decoder/macho/function_starts.h"
#include "decoder/macho/symbol_table.h"
#include "decoder/reports/record.h"
#include "runtime-model/process/images/file_finder.h"

namespace objc_isa::crash {

// A return address can lie just past the end of its function.
enum class CodeAddress : bool { Pc, Return };

// `nameAt` gives the symbol that starts exactly at an address. `starts` is empty if the image lacks them.
void nameFrame(Frame& frame, CodeAddress kind, Address header, macho::FunctionStarts& starts,
               const std::function<std::string_view(Address)>& nameAt);

// The binaries and dSYMs that --images offers for reports. Not thread-safe.
class ReportBinaries {
public:
  explicit ReportBinaries(const std::vector<std::string>& paths);

  // Names frames, and the selectors and classes that registers point to.
  void addNames(CrashRecord& record);

private:
  struct Files {
    std::optional<BinaryFile> mapped, symbolFile;
    std::optional<macho::SymbolTable> symbols;
    macho::FunctionStarts starts;
  };

  Files& filesOf(const ReportedImage& image);
  void nameFrames(const CrashRecord& record, std::vector<Frame>& frames);
  void nameRegister(const CrashRecord& record, Register& held);

  FileFinder finder_;
  std::map<Uuid, Files> files_;
};

}  // namespace objc_isa::crash
