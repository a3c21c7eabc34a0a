// The JSON of Sentry, KSCrash and MetricKit.
#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {
namespace {

constexpr uint64_t kPageZeroSize = uint64_t{1} << 32;

// Sentry's SDK grew out of KSCrash, and their frames, images and registers differ only in the names of members.
void addReporterFrame(Json each, std::vector<Frame>& frames) {
  if (frames.size() == kMaxFrames) return;
  Frame& frame = frames.emplace_back();
  frame.image = fileName((each["package"] | each["object_name"]).text());
  frame.address = Address(each["instruction_addr"].number().value_or(0));
  const std::string_view symbol = (each["function"] | each["symbol_name"] | each["symbol"]).text();
  if (symbol == "<redacted>" || symbol == "<unknown>" || symbol == "_mh_execute_header") return;
  frame.symbol = symbol;
  const Address start(each["symbol_addr"].number().value_or(0));
  if (start && start <= frame.address && !symbol.empty()) frame.offset = frame.address - start;
}

void readReporterImages(Json images, CrashRecord& record) {
  for (const Json image : images.items()) {
    if (record.images.size() == kMaxImages) return;
    const std::string_view path = (image["code_file"] | image["name"]).text();
    record.images.push_back(
        {std::string(fileName(path)),
         {Address(image["image_addr"].number().value_or(0)), image["image_size"].number().value_or(0)},
         Uuid::parse((image["debug_id"] | image["uuid"]).text()),
         isSystemPath(path)});
  }
}

void readReporterRegisters(Json registers, CrashRecord& record) {
  for (const Json held : registers.items()) {
    if (const auto value = held.number(); value && record.registers.size() < kMaxRegisters)
      record.registers[registerName(held.key())].value = *value;
  }
}

Json flaggedIn(Json list, std::string_view flag) {
  const std::vector<Json> items = list.items();
  const auto found = std::ranges::find_if(items, [&](Json item) { return item[flag].isTrue(); });
  return found != items.end() ? *found : Json();
}

uint32_t smallNumber(Json value) { return static_cast<uint32_t>(value.number().value_or(0)); }

// sentry-swift 1 kept only the low half of every address and register. The message has the whole fault address.
void dropHalvedRegisters(CrashRecord& record) {
  const auto isHalved = [](const ReportedImage& image) { return image.text.start.value() < kPageZeroSize; };
  const bool isWide = record.find("rip") != nullptr || record.cpu == Cpu::Arm64 || record.cpu == Cpu::Arm64e;
  if (!isWide || record.images.empty() || !std::ranges::all_of(record.images, isHalved)) return;
  if (record.find("rip") != nullptr) record.cpu = Cpu::X86_64;
  std::erase_if(record.registers, [&](const auto& entry) { return entry.second.value != record.faultAddress; });
  record.hasHalvedAddresses = true;
}

void readSentryException(Json exception, CrashRecord& record) {
  const Json mechanism = exception["mechanism"];
  const Json meta = mechanism["meta"] | mechanism;
  const std::string_view type = exception["type"].text();
  const std::string_view value = exception["value"].text();
  if (startsWithAny(type, {"App Hang", "Fatal App Hang", "Watchdog", "OutOfMemory"})) {
    record.exception = Exception::Killed;
  } else if (!type.empty() && !startsWithAny(type, {"EXC_", "SIG"}) && !has(type, " ") &&
             (!meta["mach_exception"] || smallNumber(meta["mach_exception"]["exception"]) == kMachCrash)) {
    return readUncaughtException(type, value, record);
  }
  readMachException({smallNumber(meta["mach_exception"]["exception"]), 0,
                     (mechanism["data"] | mechanism)["relevant_address"].number(),
                     smallNumber(meta["signal"]["number"] | meta["posix_signal"]["signal"])},
                    record);
  readException(type, record);
  if (const auto stated = faultAddressInWords(std::string(value) + "\n")) record.faultAddress = stated;
  record.isStackOverflow = value.starts_with("Stack overflow");
  readMessages(value, record);
}

void readMetricKitStack(Json tree, CrashRecord& record) {
  // The root is the newest frame.
  std::vector<Json> next = flaggedIn(tree["callStacks"], "threadAttributed")["callStackRootFrames"].items();
  while (!next.empty() && record.frames.size() < kMaxFrames) {
    const Json each = next.front();
    Frame& frame = record.frames.emplace_back();
    frame.image = each["binaryName"].text();
    frame.address = Address(each["address"].number().value_or(0));
    // On iOS 14 this is the image's address.
    const uint64_t offset = each["offsetIntoBinaryTextSegment"].number().value_or(0);
    const Address base = offset >= kPageZeroSize ? Address(offset) : frame.address - offset;
    if (base < frame.address) {
      record.images.push_back(
          {frame.image, {base, frame.address - base + 1}, Uuid::parse(each["binaryUUID"].text()), {}});
    }
    next = each["subFrames"].items();
  }
}

CrashRecord readMetricKitCrash(Json diagnostic) {
  CrashRecord record;
  const Json about = diagnostic["diagnosticMetaData"];
  record.cpu = cpuOfCodeType(about["platformArchitecture"].text());
  record.isDevice = isDeviceSystem(about["osVersion"].text());
  const std::string_view region = about["virtualMemoryRegionInfo"].text();
  readMachException(
      {smallNumber(about["exceptionType"]), about["exceptionCode"].number().value_or(0),
       region.empty() ? std::nullopt : parseNumber(region.substr(0, region.find(' '))), smallNumber(about["signal"])},
      record);
  record.isRuntimeAbort = has(about["terminationReason"].text(), "Namespace OBJC");
  if (const Json reason = about["objectiveCexceptionReason"] | about["exceptionReason"])
    readUncaughtException(reason["exceptionName"].text(), reason["composedMessage"].text(), record);
  readMetricKitStack(diagnostic["callStackTree"], record);
  return record;
}

}  // namespace

Crashes readSentryEvent(Json document) {
  const std::string_view platform = document["platform"].text();
  const bool isNative = platform.empty() || startsWithAny(platform, {"cocoa", "objc", "swift", "native"});
  const std::vector<Json> exceptions = (document["exception"]["values"] | document["exception"]).items();
  if (!isNative || exceptions.empty() || (!document["event_id"] && !exceptions.back()["mechanism"])) return {};

  CrashRecord record;
  const Json contexts = document["contexts"];
  const std::string_view system = contexts["os"]["name"].text();
  if (startsWithAny(system, {"Windows", "Linux", "Android"})) return {};
  record.cpu = cpuOfCodeType(contexts["device"]["arch"].text());
  record.isDevice = isDeviceSystem(system) && !contexts["device"]["simulator"].isTrue();
  readSentryException(exceptions.back(), record);
  const Json thread = flaggedIn(document["threads"]["values"] | document["threads"], "crashed");
  record.thread = (exceptions.back()["thread_id"] | thread["id"]).number();
  const Json stack = exceptions.back()["stacktrace"] | thread["stacktrace"];
  std::vector<Json> frames = stack["frames"].items();
  std::ranges::reverse(frames);  // Sentry lists the oldest first.
  for (const Json each : frames) addReporterFrame(each, record.frames);
  readReporterRegisters(stack["registers"] | thread["stacktrace"]["registers"], record);
  readReporterImages(document["debug_meta"]["images"], record);
  dropHalvedRegisters(record);
  return Crashes(std::in_place, 1, record);
}

Crashes readKsCrashReport(Json document) {
  const Json error = document["crash"]["error"];
  if (!error["type"] && !error["mach"] && !error["signal"] && !document["crash"]["threads"]) return {};
  CrashRecord record;
  record.cpu = cpuOfCodeType(document["system"]["cpu_arch"].text());
  record.isDevice = isDeviceSystem(document["system"]["system_name"].text());
  const std::string_view type = error["type"].text();
  if (type == "deadlock" || type == "memory_termination") record.exception = Exception::Killed;
  if (const Json thrown = error["nsexception"] | error["cpp_exception"])
    readUncaughtException(thrown["name"].text(), (thrown["reason"] | error["reason"]).text(), record);
  readMachException({smallNumber(error["mach"]["exception"]), error["mach"]["code"].number().value_or(0),
                     error["address"].number(), smallNumber(error["signal"]["signal"])},
                    record);

  const Json thread = flaggedIn(document["crash"]["threads"], "crashed") | document["crash"]["crashed_thread"];
  record.thread = thread["index"].number();
  record.isStackOverflow = thread["stack"]["overflow"].isTrue();
  for (const Json each : thread["backtrace"]["contents"].items()) addReporterFrame(each, record.frames);
  readReporterRegisters(thread["registers"]["basic"], record);
  readNotableAddresses(thread["notable_addresses"], record);
  readReporterImages(document["binary_images"], record);
  std::string messages;
  for (const Json image : document["binary_images"].items()) {
    if (const Json message = image["crash_info_message"]) messages.append(message.text()).append("\n");
  }
  readMessages(messages, record);
  return Crashes(std::in_place, 1, record);
}

Crashes readMetricKitPayload(Json document) {
  const bool isOneCrash = document["callStackTree"] && document["diagnosticMetaData"]["signal"];
  if (!isOneCrash && !document["crashDiagnostics"]) return {};
  Crashes crashes(std::in_place);
  for (const Json diagnostic : isOneCrash ? std::vector{document} : document["crashDiagnostics"].items()) {
    if (crashes->size() <= kMostReports) crashes->push_back(readMetricKitCrash(diagnostic));
  }
  return crashes;
}

void readNotableAddresses(Json addresses, CrashRecord& record) {
  for (const Json notable : addresses.items()) {
    const auto held = record.registers.find(notable.key());
    if (held == record.registers.end()) continue;
    const std::string_view type = notable["type"].text();
    if (type == "string") held->second.selector = notable["value"].text();
    // An object that is there now has merely taken the address over.
    if (type == "unknown") held->second.freedClass = notable["last_deallocated_obj"].text();
  }
}

}  // namespace objc_isa::crash
