#include "runtime-model/objc/dense_map.h"

namespace objc_isa {
namespace {

// A table is never more than three quarters full, so a longer probe means damage.
constexpr uint64_t kLongestProbe = 4096;

Address emptyKey(const Abi& abi) { return Address(lowBits(abi.wordSize * 8)); }

}  // namespace

uint32_t pointerHash(const Abi& abi, Address address) {
  const uint64_t mixed = address.value() ^ (address.value() >> 4);
  if (abi.wordSize == 4) {
    const uint32_t key = static_cast<uint32_t>(mixed) * 0x5052acdbU;
    return key ^ __builtin_bswap32(key);
  }
  const uint64_t key = mixed * 0x8a970be7488fda55U;
  return static_cast<uint32_t>(key ^ __builtin_bswap64(key));
}

Result<DenseMap> DenseMap::read(const Runtime& runtime, Address address, Form form, uint64_t valueSize,
                                const char* subject) {
  const Abi& abi = runtime.abi();
  const Record head = TRY(runtime.record(address, abi.wordSize + 12, subject));
  const bool isSmall = form == Form::Small;
  const bool isInline = isSmall && (head.u32(0) & 1) != 0;
  DenseMap map;
  map.runtime_ = &runtime;
  map.subject_ = subject;
  map.form_ = form;
  map.buckets_ = isInline ? address + 8 : abi.strip(head.word(isSmall ? 8 : 0));
  map.bucketSize_ = abi.wordSize + valueSize;
  map.bucketCount_ = isInline ? 1 : head.u32(abi.wordSize + 8);
  map.entryCount_ = isSmall ? head.u32(0) >> 1 : head.u32(abi.wordSize);
  if (std::popcount(map.bucketCount_) > 1 || map.entryCount_ > map.bucketCount_)
    return Fault::corrupt(address, subject, "has impossible counts");
  return map;
}

Result<DenseMap::Bucket> DenseMap::at(uint64_t index) const {
  const Address address = buckets_ + (index * bucketSize_);
  const Record fields = TRY(runtime_->record(address, bucketSize_, subject_));
  const uint64_t key = form_ == Form::DisguisedKeys ? disguised(runtime_->abi(), fields.word(0)) : fields.word(0);
  return Bucket{address, Address(key), fields};
}

Result<std::optional<DenseMap::Bucket>> DenseMap::find(Address object) const {
  for (uint64_t tag = 0; tag < memoryTagCount(runtime_->abi()); ++tag) {
    if (auto bucket = TRY(probe(withMemoryTag(runtime_->abi(), object, tag)))) return bucket;
  }
  return std::optional<Bucket>();
}

Result<std::optional<DenseMap::Bucket>> DenseMap::probe(Address key) const {
  using Found = std::optional<Bucket>;
  if (bucketCount_ == 0) return Found();
  uint64_t index = pointerHash(runtime_->abi(), key);
  for (uint64_t step = 1; step <= std::min(bucketCount_, kLongestProbe); index += step++) {
    const Bucket bucket = TRY(at(index & (bucketCount_ - 1)));
    if (bucket.key == key) return Found(bucket);
    if (bucket.key == emptyKey(runtime_->abi())) return Found();
  }
  return Fault::corrupt(buckets_, subject_, "has no empty bucket");
}

Result<std::vector<DenseMap::Bucket>> DenseMap::all(uint64_t limit) const {
  const uint64_t count = std::min(bucketCount_, limit);
  // One large read, which also checks the count.
  TRY(runtime_->process().bytes(buckets_, count * bucketSize_, subject_));
  const Address tombstone = emptyKey(runtime_->abi()) - 1;
  std::vector<Bucket> buckets;
  for (uint64_t index = 0; index < count; ++index) {
    const Bucket bucket = TRY(at(index));
    if (bucket.key < tombstone) buckets.push_back(bucket);
  }
  return buckets;
}

Result<Tally> DenseMap::test() const {
  Tally tally;
  const std::vector<Bucket> sample = TRY(all(kSampledBuckets));
  if (bucketCount_ != 0)
    tally.add(bucketCount_ <= kSampledBuckets ? sample.size() == entryCount_ : sample.size() <= entryCount_);
  for (const Bucket& bucket : sample) {
    const auto found = TRY(probe(bucket.key));
    tally.add(found && found->address == bucket.address);
  }
  return tally;
}

Result<Address> findTable(const Runtime& runtime, std::string_view symbol, const char* subject) {
  if (const auto address = runtime.localSymbol(symbol)) return *address;
  return Fault::unreadable(Address(), subject);
}

std::string explainTableFault(const Runtime& runtime, const Fault& fault) {
  const Process& process = runtime.process();
  if (fault.address || fault.kind != Fault::Kind::Unreadable) return process.explain(fault);
  const auto file = process.sharedCache() != nullptr ? process.sharedCache()->missingSymbolsFile() : std::nullopt;
  return fmt::format("{} cannot be found without libobjc's local symbols{}", fault.subject,
                     file ? fmt::format(": supply {} with --images", *file) : "");
}

}  // namespace objc_isa
