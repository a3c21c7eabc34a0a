// A minidump. Most hold only the threads' stacks, and whatever one lacks is unknown.
#include <map>

#include "decoder/minidump/minidump.h"
#include "runtime-model/process/memory/mapped_file.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

class MinidumpFile final : public Source {
public:
  MinidumpFile(MappedFile file, minidump::Minidump dump) : file_(std::move(file)), dump_(std::move(dump)) {
    info_.description = "a minidump";
    info_.cpu = dump_.variant.cpu;
    info_.platform = dump_.variant.platform;
    info_.coverage = Coverage::Fragments;
    info_.threadCount = dump_.contexts.size();
    for (const minidump::Module& module : dump_.modules) {
      macho::ListedImage& image = info_.images.emplace_back();
      image.path = module.path;
      image.uuid = module.uuid;
      image.address = module.text.start;
      image.span = module.text;
      places_.try_emplace(module.text.start, module.text, KnownPlace{module.text.start, ""});
    }
    if (dump_.isDamaged)
      info_.warnings.emplace_back("the minidump is cut short or damaged, so some of it cannot be read");
  }

  const SourceInfo& info() const override { return info_; }

  Chunk chunkAt(Address address, uint64_t /*wanted*/) const override {
    const auto after = std::ranges::upper_bound(dump_.memory, address, {}, &minidump::SavedRange::start);
    return after != dump_.memory.begin() ? Chunk{(after - 1)->start, (after - 1)->bytes} : Chunk{};
  }

  // Headers are seldom saved, so only the list says whose code an address is.
  const KnownPlace* placeOf(Address address) const override {
    const auto after = places_.upper_bound(address);
    if (after == places_.begin()) return nullptr;
    const auto& [text, place] = std::prev(after)->second;
    return text.contains(address) ? &place : nullptr;
  }

  // No writer for Apple's systems records protections. An image starts with its code.
  std::vector<Region> regions() const override {
    std::vector<Region> regions;
    for (const auto& [start, bytes] : dump_.memory) {
      const bool isCode = macho::parsePrefix(bytes).has_value();
      regions.push_back({{start, bytes.size()}, !isCode, isCode});
    }
    return regions;
  }

  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    if (thread >= dump_.contexts.size()) return std::nullopt;
    return minidump::contextRegister(dump_.contexts[thread], dump_.variant.cpu, name);
  }

  std::optional<MachException> exception() const override { return dump_.exception; }
  Annotations annotations() const override { return minidump::annotations(file_.bytes()); }

private:
  MappedFile file_;
  minidump::Minidump dump_;
  SourceInfo info_;
  std::map<Address, std::pair<Range, KnownPlace>> places_;
};

}  // namespace

OrError<std::unique_ptr<Source>> openMinidump(const std::filesystem::path& path, const FileOptions& /*options*/) {
  MappedFile file = TRY(MappedFile::open(path));
  auto dump = minidump::parse(file.bytes());
  if (!dump) return Error::badInput("{} {}", path.string(), dump.failure().message);
  return std::unique_ptr<Source>(std::make_unique<MinidumpFile>(std::move(file), std::move(*dump)));
}

}  // namespace objc_isa
