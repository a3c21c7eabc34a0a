// The JSON of Apple's .ips, Sentry, KSCrash and MetricKit. Their parts differ mostly in the names of members.
#include <span>

#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"

namespace objc_isa::crash {
namespace {

constexpr uint64_t kPageZeroSize = uint64_t{1} << 32;

void readImageList(Json listed, CrashRecord& record) {
  const std::vector<Json> images = listed.items(kMaxImages);
  record.images.reserve(images.size());
  for (const Json image : images) {
    record.images.push_back(
        {std::string(fileName(image.any({"name", "code_file"}).text())),
         {Address(image.any({"base", "image_addr"}).orZero()), image.any({"size", "image_size"}).orZero()},
         Uuid::parse(image.any({"uuid", "debug_id"}).text()),
         isSystemPath(image.any({"path", "code_file", "name"}).text())});
  }
}

// A number, or in an .ips an object that also says what it points to. That has arm64's numbered ones in a list.
void readRegisterList(Json state, CrashRecord& record) {
  const auto add = [&](std::string name, Json held) {
    if (const auto value = (held["value"] | held).number())
      record.registers[std::move(name)] = {*value, std::string(held["objc-selector"].text()),
                                           std::string(held["symbol"].text()), ""};
  };
  for (const Json held : state.items(kMaxRegisters)) add(registerName(held.key()), held);
  size_t number = 0;
  for (const Json held : state["x"].items(kMaxRegisters)) add(fmt::format("x{}", number++), held);
}

Frame frameFrom(Json each, const CrashRecord& record) {
  Frame frame;
  frame.image = fileName(each.any({"package", "object_name", "binaryName"}).text());
  frame.address = Address(each.any({"instruction_addr", "address"}).orZero());
  if (const auto index = each["imageIndex"].number(); index && *index < record.images.size()) {
    frame.image = record.images[*index].name;
    frame.address = record.images[*index].text.start + each["imageOffset"].orZero();
  }
  frame.source = sourceLine(each.any({"sourceFile", "filename"}).text(), each.any({"sourceLine", "lineno"}).orZero());
  const std::string_view symbol = each.any({"function", "symbol_name", "symbol"}).text();
  if (symbol == "<redacted>" || symbol == "<unknown>" || symbol == "_mh_execute_header") return frame;
  frame.symbol = symbol;
  const Address start(each["symbol_addr"].orZero());
  const bool hasStart = start && start <= frame.address && !symbol.empty();
  frame.offset = hasStart ? frame.address - start : each["symbolLocation"].number();
  return frame;
}

std::vector<Frame> framesFrom(std::span<const Json> newestFirst, const CrashRecord& record) {
  std::vector<Frame> frames;
  for (const Json each : newestFirst.first(std::min(newestFirst.size(), kMaxFrames)))
    frames.push_back(frameFrom(each, record));
  return frames;
}

Json flaggedIn(Json list, std::string_view flag) {
  const std::vector<Json> items = list.items();
  const auto found = std::ranges::find_if(items, [&](Json item) { return item[flag].isTrue(); });
  return found != items.end() ? *found : Json();
}

std::vector<uint8_t> fromBase64(std::string_view text) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<uint8_t> bytes;
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char letter : text.substr(0, 64)) {
    const size_t digit = kAlphabet.find(letter);
    if (digit == kNowhere) continue;
    bits = bits << 6 | static_cast<uint32_t>(digit);
    count += 6;
    if (count >= 8) bytes.push_back(static_cast<uint8_t>(bits >> (count -= 8)));
  }
  return bytes;
}

void readIpsReasons(Json report, CrashRecord& record) {
  const Json termination = report["termination"];
  std::string exception;
  for (const Json part : report["exception"].items())
    exception.append(part.key() == "codes" ? "Codes: " : "").append(part.text()).append(" ;\n");
  readException(exception.append(termination["namespace"].text()), record);
  record.isRuntimeAbort = termination["namespace"].text() == "OBJC";

  const std::string_view reason = report["exceptionReason"]["composed_message"].text();
  std::string messages(reason);
  for (const Json image : report["asi"].items()) {
    for (const Json line : image.items()) messages.append("\n").append(line.text());
  }
  for (const Json line : termination["reasons"].items()) messages.append("\n").append(line.text());
  readMessages(messages, record);
  if (!reason.empty()) record.message = reason;
}

// A header, and then the report.
Crashes readIps(Json document) {
  const std::vector<Json> threads = document["threads"].items();
  const auto triggered = std::ranges::find_if(threads, [](Json thread) { return thread["triggered"].isTrue(); });
  if (!document.any({"faultingThread", "usedImages", "procName"}) && triggered == threads.end() &&
      !document["exception"]["type"].text().starts_with("EXC_"))
    return document["bug_type"] ? Crashes(std::in_place) : std::nullopt;

  Crashes crashes(std::in_place, 1);
  CrashRecord& record = crashes->front();
  record.cpu = cpuOfCodeType(document["cpuType"].text());
  record.isDevice = document["osVersion"]["isEmbedded"].isTrue();
  readImageList(document["usedImages"], record);
  readIpsReasons(document, record);
  record.exceptionFrames = framesFrom(document["lastExceptionBacktrace"].items(), record);
  const uint64_t index = document["faultingThread"].number().value_or(triggered - threads.begin());
  if (index >= threads.size()) return crashes;
  record.thread = index;
  record.frames = framesFrom(threads[index]["frames"].items(), record);
  record.instruction = fromBase64(document["instructionByteStream"]["atPC"].text());
  readRegisterList(threads[index]["threadState"], record);
  for (const Json thread : threads) {
    for (const Json frame : thread["name"].text().starts_with("HIE:") ? thread["frames"].items() : std::vector<Json>())
      record.hasSwallowedException |= has(frame["symbol"].text(), kSwallowedExceptionSymbol);
  }
  return crashes;
}

// sentry-swift 1 kept only the low half of every address and register. The message has the whole fault address.
void dropHalvedRegisters(CrashRecord& record) {
  const auto isHalved = [](const ReportedImage& image) { return image.text.start.value() < kPageZeroSize; };
  const bool isWide = record.find("rip") != nullptr || record.cpu == Cpu::Arm64 || record.cpu == Cpu::Arm64e;
  if (!isWide || record.images.empty() || !std::ranges::all_of(record.images, isHalved)) return;
  if (record.find("rip") != nullptr) record.cpu = Cpu::X86_64;
  record.lowHalves = record.registers;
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
             (!meta["mach_exception"] || meta["mach_exception"]["exception"].orZero() == MachException::kCrash)) {
    return readUncaughtException(type, value, record);
  }
  readMachException(
      {meta["mach_exception"]["exception"].orZero(), 0, (mechanism["data"] | mechanism)["relevant_address"].number(),
       (meta["signal"]["number"] | meta["posix_signal"]["signal"]).orZero()},
      record);
  readException(type, record);
  if (const auto stated = faultAddressInWords(std::string(value) + "\n")) record.faultAddress = stated;
  record.isStackOverflow = value.starts_with("Stack overflow");
  readMessages(value, record);
}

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
  record.frames = framesFrom(frames, record);
  readRegisterList(stack["registers"] | thread["stacktrace"]["registers"], record);
  readImageList(document["debug_meta"]["images"], record);
  dropHalvedRegisters(record);
  return Crashes(std::in_place, 1, record);
}

Crashes readKsCrashReport(Json document) {
  const Json error = document["crash"]["error"];
  if (!error.any({"type", "mach", "signal"}) && !document["crash"]["threads"]) return {};
  CrashRecord record;
  record.cpu = cpuOfCodeType(document["system"]["cpu_arch"].text());
  record.isDevice = isDeviceSystem(document["system"]["system_name"].text());
  const std::string_view type = error["type"].text();
  if (type == "deadlock" || type == "memory_termination") record.exception = Exception::Killed;
  if (const Json thrown = error.any({"nsexception", "cpp_exception"}))
    readUncaughtException(thrown["name"].text(), (thrown["reason"] | error["reason"]).text(), record);
  readMachException({error["mach"]["exception"].orZero(), error["mach"]["code"].orZero(), error["address"].number(),
                     error["signal"]["signal"].orZero()},
                    record);

  const Json thread = flaggedIn(document["crash"]["threads"], "crashed") | document["crash"]["crashed_thread"];
  record.thread = thread["index"].number();
  record.isStackOverflow = thread["stack"]["overflow"].isTrue();
  record.frames = framesFrom(thread["backtrace"]["contents"].items(), record);
  readRegisterList(thread["registers"]["basic"], record);
  readNotableAddresses(thread["notable_addresses"], record);
  readImageList(document["binary_images"], record);
  std::string messages;
  for (const Json image : document["binary_images"].items()) {
    if (const Json message = image["crash_info_message"]) messages.append(message.text()).append("\n");
  }
  readMessages(messages, record);
  return Crashes(std::in_place, 1, record);
}

void readMetricKitCrash(Json diagnostic, CrashRecord& record) {
  const Json about = diagnostic["diagnosticMetaData"];
  record.cpu = cpuOfCodeType(about["platformArchitecture"].text());
  record.isDevice = isDeviceSystem(about["osVersion"].text());
  const std::string_view region = about["virtualMemoryRegionInfo"].text();
  readMachException({about["exceptionType"].orZero(), about["exceptionCode"].orZero(),
                     parseNumber(region.substr(0, region.find(' '))), about["signal"].orZero()},
                    record);
  record.isRuntimeAbort = has(about["terminationReason"].text(), "Namespace OBJC");
  if (const Json reason = about.any({"objectiveCexceptionReason", "exceptionReason"}))
    readUncaughtException(reason["exceptionName"].text(), reason["composedMessage"].text(), record);

  // The root is the newest frame.
  const Json stack = flaggedIn(diagnostic["callStackTree"]["callStacks"], "threadAttributed");
  for (auto next = stack["callStackRootFrames"].items(1); !next.empty() && record.frames.size() < kMaxFrames;
       next = next[0]["subFrames"].items(1)) {
    const Frame& frame = record.frames.emplace_back(frameFrom(next[0], record));
    // On iOS 14 this is the image's address.
    const uint64_t offset = next[0]["offsetIntoBinaryTextSegment"].orZero();
    const Address base = offset >= kPageZeroSize ? Address(offset) : frame.address - offset;
    if (base < frame.address)
      record.images.push_back(
          {frame.image, {base, frame.address - base + 1}, Uuid::parse(next[0]["binaryUUID"].text()), {}});
  }
}

Crashes readMetricKitPayload(Json document) {
  const bool isOneCrash = document["callStackTree"] && document["diagnosticMetaData"]["signal"];
  if (!isOneCrash && !document["crashDiagnostics"]) return {};
  Crashes crashes(std::in_place);
  for (const Json diagnostic :
       isOneCrash ? std::vector{document} : document["crashDiagnostics"].items(kMostReports + 1))
    readMetricKitCrash(diagnostic, crashes->emplace_back());
  return crashes;
}

}  // namespace

Crashes readDocument(const JsonDocument& document) {
  for (const auto read : {readIps, readSentryEvent, readKsCrashReport, readMetricKitPayload}) {
    Crashes crashes = read(document.root());
    if (!crashes) continue;
    if (!document.isWhole && !crashes->empty()) crashes->back().isCutShort = true;
    return crashes;
  }
  return std::nullopt;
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
