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

// Runs a batch of commands in text and in JSON. Aborts if any output could drive a terminal.
void runBatch(const std::filesystem::path& target, std::string_view commands);
void runCommand(std::vector<std::string> words, std::string_view input = {});

}  // namespace objc_isa::fuzz
