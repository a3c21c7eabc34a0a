// The files that commands write. None replaces an input, and without --force none replaces someone else's work.
#pragma once

#include "commands/framework/command.h"
#include "commands/output/new_file.h"

namespace objc_isa {

inline constexpr Parameter kForceParameter =
    Parameter::flag("--force", "Replace a file that objc-isa did not write, or that was edited since");

// "-", or another name for where the answer goes.
bool isStandardOutput(const std::filesystem::path& path);

// The command must take --force. `existing` holds without it.
OrError<std::unique_ptr<NewFile>> createOutput(const Invocation& call, const std::filesystem::path& path,
                                               NewFile::Readers readers,
                                               NewFile::Existing existing = NewFile::Existing::Keep);

enum class Comments : bool { C, Xml };

// With a last line that holds a checksum of the rest, by which a later run knows that the file is ours and unedited.
std::string signedText(std::string_view text, Comments comments);
OrError<void> writeSigned(const Invocation& call, const std::filesystem::path& path, std::string_view signedText);

}  // namespace objc_isa
