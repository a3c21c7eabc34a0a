#include "commands/framework/interpreter.h"

#include "commands/framework/shell_words.h"
#include "commands/output/escape.h"

namespace objc_isa {
namespace {

constexpr size_t kLongestLine = size_t{1} << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

Interpreter::Interpreter(Host& host)
    : host_(host),
      buffer_([this](std::string_view text) {
        Session::checkIntact();
        host_.writeOutput(text);
        isMidLine_ = !text.ends_with('\n');
      }),
      text_(buffer_, host.screen()),
      json_(std::in_place, buffer_),
      commandLine_(host),
      session_(host) {}

Status Interpreter::run(std::vector<std::string> words) {
  try {
    const Status status = execute(std::move(words), {}, Context::TopLevel);
    buffer_.flush();
    return status;
  } catch (const SourceFailure& failure) {
    return abandon(failure);
  }
}

// What has yet to be written may rest on bytes that were never the target's.
Status Interpreter::abandon(const SourceFailure& failure) {
  session_.close();
  buffer_.bytes().clear();
  if (isMidLine_) buffer_.append("\n");
  json_.emplace(buffer_);
  const Status status = fail(Error::badInput("{}", failure.what()), format_);
  buffer_.flush();
  return status;
}

// NOLINTBEGIN(misc-no-recursion): a batch cannot start another.
Status Interpreter::execute(std::vector<std::string> words, SharedOptions options, Context context) {
  const auto parsed = commandLine_.parse(std::move(words), options);
  if (context == Context::TopLevel) format_ = options.format;
  if (!parsed) return fail(parsed.failure(), options.format);
  if (const auto* help = std::get_if<CommandLine::Help>(&*parsed)) {
    if (options.format == Format::Text) {
      text_.page(help->text);
      return Status::Answered;
    }
    Reply reply(Format::Json, text_, *json_);
    reply.json().field("help", help->text);
    reply.finish();
    return Status::Answered;
  }

  const auto& call = std::get<CommandLine::Call>(*parsed);
  session_.use(options.target);
  const bool isBatch = call.command->run == nullptr;
  if ((call.command->isShellOnly() && !host_.isShell()) || (isBatch && context == Context::Batch)) {
    return fail(Error::badInput("{} cannot be used here", call.command->name), options.format);
  }
  if (!isBatch) return answer(call, options, context);
  return runBatch(options);
}

Status Interpreter::runLine(std::string_view line, const SharedOptions& options) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.find('\0') != std::string_view::npos) {
    return fail(Error::badInput("a line holds a NUL byte; save the commands as UTF-8, not UTF-16"), options.format);
  }
  auto words = splitShellWords(line);
  if (!words) return fail(words.failure(), options.format);
  if (!words->empty() && words->front() == "objc-isa") words->erase(words->begin());
  return words->empty() ? Status::Answered : execute(std::move(*words), options, Context::Batch);
}

// Output is flushed before each wait for input, so that another program can hold a conversation with it.
Status Interpreter::runBatch(const SharedOptions& options) {
  if (session_.hasTarget()) {
    if (const auto runtime = session_.runtime(); !runtime) return fail(runtime.failure(), options.format);
  }
  Status worst = Status::Answered;
  std::string pending;
  for (std::string_view piece; !(piece = host_.readInput()).empty(); buffer_.flush()) {
    Session::checkIntact();
    for (size_t end = 0; (end = piece.find('\n')) != std::string_view::npos; piece.remove_prefix(end + 1)) {
      worst = std::max(worst, runLine(pending.append(piece.substr(0, end)), options));
      pending.clear();
    }
    pending.append(piece);
    if (pending.size() > kLongestLine)
      return fail(Error::badInput("a line is longer than {} bytes", kLongestLine), options.format);
  }
  return std::max(worst, runLine(pending, options));
}
// NOLINTEND(misc-no-recursion)

Status Interpreter::answer(const CommandLine::Call& call, const SharedOptions& options, Context context) {
  Reply reply(options.format, text_, *json_);
  auto status = call.command->run({session_, *call.arguments, reply, options.thread, context == Context::Batch});
  if (!status) {
    Error error = status.failure();
    // A truncated core is likely the real cause of whatever was not found in it.
    if (error.kind == Error::Kind::NotFound) {
      for (const std::string& caveat : session_.caveats()) error.message += "; " + caveat;
    }
    return fail(error, options.format);
  }
  for (const std::string& caveat : session_.caveats()) {
    // A person needs to read of the runtime's version only once. What the target lacks qualifies each answer.
    if (reply.isJson() || caveat != session_.detection()->caveat || host_.notesSaid().insert(caveat).second)
      reply.note(caveat);
  }
  reply.finish();
  return *status;
}

Status Interpreter::fail(const Error& error, Format format) {
  if (format == Format::Json) {
    json_->object([&] { json_->field("error", error.message); });
    json_->endDocument();
  } else {
    Session::checkIntact();
    buffer_.flush();
    host_.writeError(escaped(error.message));
  }
  return error.kind == Error::Kind::NotFound ? Status::Negative : Status::BadInput;
}

}  // namespace objc_isa
