#include "commands/framework/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSignature = "Written by objc-isa";
constexpr size_t kLongestSignature = 64;

std::string partOfFile(const fs::path& path, uint64_t offset, uint64_t size) {
  std::ifstream file(path, std::ios::binary);
  std::string part(size, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(part.data(), static_cast<std::streamsize>(size));
  part.resize(static_cast<size_t>(file.gcount()));
  return part;
}

// An empty file, as mktemp makes, has nothing to lose.
bool isOursOrEmpty(const fs::path& path, uint64_t size) {
  const uint64_t tail = std::min<uint64_t>(size, kLongestSignature);
  if (partOfFile(path, size - tail, tail).find(kSignature) == std::string::npos) return size == 0;
  const std::string whole = partOfFile(path, 0, size);
  const std::string_view text = std::string_view(whole).substr(0, whole.rfind('\n', whole.size() - 2) + 1);
  return whole == signedText(text, whole.ends_with(">\n") ? Comments::Xml : Comments::C);
}

// Binaries and shared caches are looked for in many places, and some only late, so each counts as an input.
bool isInput(const Invocation& call, const fs::path& path) {
  const TargetOptions& options = call.session.options();
  std::vector<std::string> named = options.images;
  named.push_back(options.path);
  Debugger* debugger = call.session.host().debugger();
  const DebuggerState state = debugger != nullptr ? debugger->state() : DebuggerState();
  named.push_back(state.coreFile);
  std::error_code error;
  if (std::ranges::any_of(named, [&](const std::string& input) { return fs::equivalent(input, path, error); }))
    return true;
  const std::string head = partOfFile(path, 0, kTellingBytes);
  // LLDB 18 does not say which core it has open.
  if (isSavedProcess(asBytes(head))) return state.isCore && state.coreFile.empty();
  return contentOf(asBytes(head)) == FileContent::Code;
}

}  // namespace

bool isStandardOutput(const fs::path& path) {
  struct stat named{};
  struct stat output{};
  return path == "-" || (::stat(path.c_str(), &named) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 &&
                         !S_ISCHR(named.st_mode) && named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

OrError<std::unique_ptr<NewFile>> createOutput(const Invocation& call, const fs::path& path, NewFile::Readers readers,
                                               NewFile::Existing existing) {
  if (isStandardOutput(path)) return Error::badInput("{} is where the answer goes; name a file", path.string());
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_fifo(status) && !call.session.host().isShell())
    return Error::badInput("{} is a pipe, for which LLDB could wait for ever; name a file", path.string());
  if (fs::is_regular_file(status) && isInput(call, path))
    return Error::badInput("{} is an input, or could be one, and is never replaced", path.string());
  return NewFile::create(path, call.arguments["--force"] ? NewFile::Existing::Replace : existing, readers);
}

std::string signedText(std::string_view text, Comments comments) {
  uint32_t sum = 0x811c9dc5;  // FNV-1a, which unlike std::hash is the same in every build.
  for (const uint8_t byte : asBytes(text)) sum = (sum ^ byte) * 0x01000193;
  const bool isXml = comments == Comments::Xml;
  return fmt::format("{}{} {}, checksum {:08x}{}\n", text, isXml ? "<!--" : "//", kSignature, sum, isXml ? " -->" : "");
}

OrError<void> writeSigned(const Invocation& call, const fs::path& path, std::string_view signedText) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  const bool isOurs = !error && isOursOrEmpty(path, size);
  if (!error && !isOurs && !call.arguments["--force"] && !isInput(call, path))
    return Error::badInput("{} is not as objc-isa wrote it; add --force to replace it", path.string());
  const auto file = TRY(createOutput(call, path, NewFile::Readers::Anyone,
                                     isOurs ? NewFile::Existing::Replace : NewFile::Existing::Keep));
  file->write(asBytes(signedText));
  return file->commit();
}

}  // namespace objc_isa
