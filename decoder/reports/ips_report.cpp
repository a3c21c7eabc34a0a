// Apple's .ips form: a header, and then the report.
#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {
namespace {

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

std::vector<Frame> ipsFrames(Json listed, const std::vector<ReportedImage>& images) {
  std::vector<Frame> frames;
  for (const Json each : listed.items()) {
    if (frames.size() == kMaxFrames) break;
    Frame& frame = frames.emplace_back();
    frame.symbol = each["symbol"].text();
    frame.offset = each["symbolLocation"].number();
    const uint64_t index = each["imageIndex"].number().value_or(images.size());
    if (index >= images.size()) continue;
    frame.image = images[index].name;
    frame.address = images[index].text.start + each["imageOffset"].number().value_or(0);
  }
  return frames;
}

void readIpsRegisters(Json state, CrashRecord& record) {
  const auto add = [&](std::string name, Json held) {
    const auto value = held["value"].number();
    if (!value || record.registers.size() >= kMaxRegisters) return;
    record.registers[std::move(name)] = {*value, std::string(held["objc-selector"].text()),
                                         std::string(held["symbol"].text()), ""};
  };
  for (const Json held : state.items()) add(registerName(held.key()), held);
  size_t number = 0;
  for (const Json held : state["x"].items()) add(fmt::format("x{}", number++), held);
}

void readIpsThread(Json report, CrashRecord& record) {
  const std::vector<Json> threads = report["threads"].items();
  const auto triggered = std::ranges::find_if(threads, [](Json thread) { return thread["triggered"].isTrue(); });
  const uint64_t index = report["faultingThread"].number().value_or(triggered - threads.begin());
  if (index >= threads.size()) return;
  record.thread = index;
  record.frames = ipsFrames(threads[index]["frames"], record.images);
  record.instruction = fromBase64(report["instructionByteStream"]["atPC"].text());
  readIpsRegisters(threads[index]["threadState"], record);
  for (const Json thread : threads) {
    for (const Json frame : thread["name"].text().starts_with("HIE:") ? thread["frames"].items() : std::vector<Json>())
      record.hasSwallowedException |= has(frame["symbol"].text(), kSwallowedExceptionSymbol);
  }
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

}  // namespace

Crashes readIps(Json document) {
  const bool hasCrash =
      document["faultingThread"] || document["usedImages"] ||
      document["exception"]["type"].text().starts_with("EXC_") ||
      std::ranges::any_of(document["threads"].items(), [](Json each) { return each["triggered"].isTrue(); });
  if (!hasCrash && !document["procName"]) return document["bug_type"] ? Crashes(std::in_place) : std::nullopt;

  CrashRecord record;
  record.cpu = cpuOfCodeType(document["cpuType"].text());
  record.isDevice = document["osVersion"]["isEmbedded"].isTrue();
  const std::vector<Json> images = document["usedImages"].items();
  record.images.reserve(std::min(images.size(), kMaxImages));
  for (const Json image : images) {
    if (record.images.size() == kMaxImages) break;
    record.images.push_back({std::string(image["name"].text()),
                             {Address(image["base"].number().value_or(0)), image["size"].number().value_or(0)},
                             Uuid::parse(image["uuid"].text()),
                             isSystemPath(image["path"].text())});
  }
  readIpsReasons(document, record);
  record.exceptionFrames = ipsFrames(document["lastExceptionBacktrace"], record.images);
  readIpsThread(document, record);
  Crashes crashes(std::in_place);
  crashes->push_back(std::move(record));
  return crashes;
}

}  // namespace objc_isa::crash
