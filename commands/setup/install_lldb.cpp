#include <cerrno>
#include <fstream>
#include <sstream>

#include "commands/framework/command_table.h"
#include "commands/framework/shell_words.h"
#include "commands/output/new_file.h"

namespace objc_isa {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMark = "# added by objc-isa install-lldb";

// Homebrew removes Cellar/objc-isa/VERSION at each upgrade, and keeps opt/objc-isa pointing at the new one.
fs::path stablePrefix(const fs::path& program) {
  const fs::path prefix = program.parent_path().parent_path();
  const fs::path cellar = prefix.parent_path().parent_path();
  return cellar.filename() == "Cellar" ? cellar.parent_path() / "opt" / prefix.parent_path().filename() : prefix;
}

OrError<std::string> loadingLine(const fs::path& program) {
  for (const char* folder : {"lib/objc-isa", "lib"}) {
    const std::string loader = (stablePrefix(program) / folder / "objc_isa_load.py").string();
    if (std::error_code error; !fs::exists(loader, error)) continue;
    if (loader.find_first_of("'\"`\\\n") != std::string::npos)
      return Error::badInput("LLDB cannot load from a path with quotes in it: {}", loader);
    return fmt::format("script lldb.debugger.HandleCommand('command script import \"{}\"')  {}\n", loader, kMark);
  }
  return Error::badInput("objc_isa_load.py is not in the lib folder beside {}", program.string());
}

// `line` takes the place of the first marked line, or else goes last.
std::string withLine(std::string_view contents, std::string_view line) {
  std::string result;
  while (!contents.empty()) {
    const std::string_view each = contents.substr(0, std::min(contents.find('\n'), contents.size() - 1) + 1);
    result += each.find(kMark) == std::string_view::npos ? each : std::exchange(line, {});
    contents.remove_prefix(each.size());
  }
  if (!line.empty() && !result.empty() && !result.ends_with('\n')) result += '\n';
  return result.append(line);
}

// In place, which keeps the file's owner, mode and links. It grows first, so that a full disk costs none of it.
OrError<void> overwrite(const fs::path& path, size_t oldSize, std::string_view contents) {
  const auto put = [&](size_t offset, std::string_view part) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    return (file.seekp(static_cast<std::streamoff>(offset)) << part).flush().good();
  };
  const size_t kept = std::min(oldSize, contents.size());
  const bool isWritten = put(kept, contents.substr(kept)) && put(0, contents.substr(0, kept));
  const int cause = errno;
  std::error_code error;
  fs::resize_file(path, isWritten ? contents.size() : oldSize, error);
  if (!isWritten || error) return cannotWrite(path, isWritten ? error.value() : cause);
  return {};
}

// Whether it changed.
OrError<bool> rewrite(const fs::path& path, std::string_view line) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const std::ifstream input(fs::is_regular_file(status) ? path : fs::path(), std::ios::binary);
  if (!input && status.type() != fs::file_type::not_found) return Error::badInput("cannot read {}", path.string());
  std::ostringstream contents;
  if (input) contents << input.rdbuf();
  const std::string updated = withLine(contents.str(), line);
  if (updated == contents.str()) return false;

  if (input) {
    TRY(overwrite(path, contents.str().size(), updated));
    return true;
  }
  const auto file = TRY(NewFile::create(path, NewFile::Existing::Keep, NewFile::Readers::Anyone));
  file->write(asBytes(updated));
  TRY(file->commit());
  return true;
}

OrError<Status> runInstallLldb(const Invocation& call) {
  const bool isUndo = call.arguments["--undo"].has_value();
  const fs::path named = expandHome(call.arguments.required("--file"));
  const std::string line = isUndo ? "" : TRY(loadingLine(call.session.host().programPath()));
  const bool changed = TRY(rewrite(named, line));
  if (std::error_code error; !isUndo && fs::exists(named.string() + "-Xcode", error)) {
    call.reply.note(fmt::format("Xcode reads {0}-Xcode instead: run this again with --file {0}-Xcode", named.string()));
  }
  if (call.reply.isJson()) {
    call.reply.json().field("path", named.string());
    call.reply.json().field("changed", changed);
  } else if (isUndo) {
    call.reply.text().line("{} {}", changed ? "Removed objc-isa's line from" : "There is no line of objc-isa's in",
                           named.string());
  } else {
    call.reply.text().line("{} {} objc-isa. In a new LLDB, try `help objc-isa`.", named.string(),
                           changed ? "now loads" : "already loads");
  }
  return Status::Answered;
}

constexpr std::array kInstallLldbParameters{
    Parameter::flag("--undo", "Remove the line again"),
    Parameter::option("--file", "FILE", ValueType::Path, "The file to change", "~/.lldbinit"),
};

}  // namespace

const Command kInstallLldbCommand{"install-lldb", "Make LLDB load objc-isa, with one line in ~/.lldbinit",
                                  "install-lldb", kInstallLldbParameters,
                                  runInstallLldb, Command::Place::ShellWithoutTarget};

}  // namespace objc_isa
