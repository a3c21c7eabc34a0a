// What the fuzz targets share: a file that the product can open, and a shell that throws its output away.
#pragma once

#include <cstdio>
#include <filesystem>
#include <span>
#include <string>

#include "decoder/support/bytes.h"

namespace objc_isa::fuzz {

// A folder of this process's own, removed when it ends.
const std::filesystem::path& scratchFolder();
std::filesystem::path fixture(std::string_view folder);
void writeFile(const std::filesystem::path& path, Bytes bytes);

// Runs the line of `commands` that `choice` picks, in text or in JSON: one a time gives the fuzzer
// many times the executions. Aborts if any output could drive a terminal.
void runOneOf(const std::filesystem::path& target, std::string_view commands, uint8_t choice);
void runCommand(std::vector<std::string> words, std::string_view input = {});

}  // namespace objc_isa::fuzz
