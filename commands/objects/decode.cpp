#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "decoder/objc/readings.h"
#include "decoder/support/number.h"
#include "runtime-model/objc/tagged_classes.h"

namespace objc_isa {
namespace {

OrError<TagSecrets> secretsFrom(const Arguments& arguments) {
  TagSecrets secrets;
  if (arguments["--obfuscator"]) secrets.obfuscator = arguments.number("--obfuscator");
  if (const auto& text = arguments["--permutation"]) {
    TagSecrets::Permutation& permutation = secrets.permutation.emplace();
    if (!std::ranges::is_permutation(*text, std::string_view("01234567"))) {
      return Error::badInput("--permutation {}: it is the digits 0 to 7 in some order, such as 36245017", *text);
    }
    std::ranges::transform(*text, permutation.begin(), [](char digit) { return static_cast<uint8_t>(digit - '0'); });
  }
  return secrets;
}

// The target knows its own layout, secrets and classes.
Reading readInTarget(const Runtime& runtime, uint64_t word, TagSecrets secrets) {
  const bool wantsTagged = secrets.obfuscator.has_value();
  if (!wantsTagged) secrets = runtime.taggedClasses().secrets();
  // On Intel, bit 0 marks both a packed isa and a tagged pointer.
  const Isa isa = decodeIsa(runtime.abi().isa, word);
  const auto cls = Class::read(runtime, runtime.classOf(isa).valueOr({}));
  if (!wantsTagged && (!isTagged(runtime.abi().tags, word) || (cls && isa.defect == nullptr))) {
    Reading reading = readAsIsa(runtime.abi(), word);
    if (cls) reading.className = cls->ref().label();
    if (cls && reading.isa) reading.isa->classAddress = cls->address();
    return reading;
  }
  Reading reading = readAsTagged(runtime.abi(), word, secrets);
  if (const auto address = reading.tagged ? runtime.taggedClasses().classOf(*reading.tagged).valueOr({}) : Address()) {
    reading.className = refTo(runtime, address).label();
    reading.value = runtime.taggedClasses().valueOf(reading.className, reading.tagged.value_or(TaggedPointer{}));
  }
  return reading;
}

std::string headline(const Reading& reading) {
  const std::string guess = reading.assumesNoObfuscation ? ", if tags are not obfuscated" : "";
  if (reading.tagged) {
    const std::string value = reading.value ? " " + reading.value->description : "";
    return fmt::format("a tagged {}{}{}", reading.className.empty() ? "pointer" : reading.className, value, guess);
  }
  const Isa isa = reading.isa.value_or(Isa{});
  if (isa.defect != nullptr) return fmt::format("not a valid isa: {}", isa.defect);
  const std::string cls =
      isa.classAddress ? isa.classAddress.text() : fmt::format("index {}", isa.classIndex.value_or(0));
  return fmt::format("a {} isa of class {}", isa.nonpointer ? "packed" : "raw",
                     reading.className.empty() ? cls : reading.className);
}

std::string bitRange(BitField bits) {
  return bits.width == 1 ? fmt::format("{}", bits.shift)
                         : fmt::format("{}-{}", bits.shift, bits.shift + bits.width - 1);
}

void writeWordFields(JsonWriter& json, const std::vector<WordField>& fields) {
  json.objects("fields", fields, [&](const WordField& field) {
    json.field("name", field.name);
    json.field("bits", bitRange(field.bits));
    json.field("value", Address(field.value));
    json.field("meaning", field.meaning);
  });
}

void writeWordFields(TextWriter& text, const std::vector<WordField>& fields) {
  Table table;
  table.add({"bits", "field", "value", "meaning"}, Style::Faint);
  for (const WordField& field : fields) {
    const std::string value = field.value < 10 ? fmt::to_string(field.value) : fmt::format("{:#x}", field.value);
    table.add({bitRange(field.bits), std::string(field.name), value, field.meaning});
  }
  table.write(text);
}

void writeReading(JsonWriter& json, const Reading& reading) {
  json.values("variants", reading.variants);
  json.field("objc4", reading.versions);
  json.field("kind", reading.tagged ? "tagged" : "isa");
  if (reading.isa) {
    json.field("valid", reading.isa->defect == nullptr);
    nameField(json, "class", reading.className);
    json.field("class_address", reading.isa->classIndex && !reading.isa->classAddress
                                    ? std::nullopt
                                    : std::optional(reading.isa->classAddress));
    writeIsa(json, *reading.isa, RetainCount::of(*reading.isa));
  }
  if (reading.tagged && reading.assumesNoObfuscation) {
    json.field("class", std::nullopt);
    writeTagged(json, TaggedPointer{}, std::nullopt);
    json.key("if_not_obfuscated");
    json.beginObject();
  }
  if (reading.tagged) {
    nameField(json, "class", reading.className);
    writeTagged(json, *reading.tagged, reading.value);
  }
  writeWordFields(json, reading.fields);
  if (reading.tagged && reading.assumesNoObfuscation) json.endObject();
}

void write(Reply& reply, uint64_t word, const std::vector<Reading>& readings) {
  for (const Reading& reading : readings) reply.noteAll(reading.notes);
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    json.field("word", Address(word));
    if (readings.size() == 1) writeReading(json, readings.front());
    if (readings.size() != 1)
      json.objects("readings", readings, [&](const Reading& each) { writeReading(json, each); });
    return;
  }
  TextWriter& text = reply.text();
  if (readings.empty())
    text.line(Style::Strong, "{} is neither an isa nor a tagged pointer in any runtime", Address(word));
  if (readings.size() > 1)
    text.line("{} has {} readings; --variant and --objc4 choose one", Address(word), readings.size());
  for (const Reading& reading : readings) {
    if (readings.size() > 1) text.endLine();
    text.line(Style::Strong, "On {} (objc4 {}): {}", joinNames(reading.variants), reading.versions, headline(reading));
    writeWordFields(text, reading.fields);
  }
}

OrError<Status> runDecode(const Invocation& call) {
  const std::string_view operand = call.arguments.required("WORD");
  if (!call.session.hasTarget() && !parseNumber(operand))
    return Error::badInput("{} is not a number; write a word in hexadecimal with 0x", operand);
  const uint64_t word = TRY(wordOperand(call, operand));
  const TagSecrets secrets = TRY(secretsFrom(call.arguments));
  const Overrides& overrides = call.session.options().overrides;

  // A debugger's process may have no runtime, which is no reason not to decode a word.
  const bool usesTarget = call.session.hasTarget() && !overrides.variant;
  if (usesTarget && (call.session.host().isShell() || call.session.runtime())) {
    write(call.reply, word, {readInTarget(*TRY(call.session.runtime()), word, secrets)});
  } else {
    write(call.reply, word, TRY(readWord(word, overrides.variant, overrides.version, secrets)));
  }
  return Status::Answered;
}

constexpr std::array kDecodeParameters{
    Parameter::required("WORD", ValueType::Text, "An isa word or a tagged pointer"),
    Parameter::option("--obfuscator", "WORD", ValueType::Number,
                      "The process's objc_debug_taggedpointer_obfuscator; the word is then a tagged pointer"),
    Parameter::option("--permutation", "DIGITS", ValueType::Text,
                      "On arm64, the process's objc_debug_tag60_permutations, such as 36245017"),
};

}  // namespace

const Command kDecodeCommand{"decode", "Explain the bits of an isa or a tagged pointer, with no target",
                             "decode 0x011d800100008365 --variant x86_64", kDecodeParameters, runDecode};

}  // namespace objc_isa
