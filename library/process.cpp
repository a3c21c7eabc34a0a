#include "objc-isa/process.h"

#include "runtime-model/analysis/dispatch/dispatch.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/opened_runtime.h"

namespace objc_isa::api {
namespace {

template <class T>
T orThrow(OrError<T>&& result) {
  if (!result) throw std::runtime_error(result.failure().message);
  return *std::move(result);
}

template <class T>
T checked(T answer) {
  orThrow(checkFilesUnchanged());
  return answer;
}

}  // namespace

struct Process::State {
  std::unique_ptr<OpenedRuntime> opened;
  const objc_isa::Process& process = *opened->process;
  const Runtime& runtime = opened->runtime;
};

Process Process::open(const std::filesystem::path& path, const std::vector<std::filesystem::path>& images,
                      const std::string& arch) {
  Process process;
  auto opened = orThrow(OpenedRuntime::in(orThrow(objc_isa::Process::open(path, {arch, images})), {}));
  process.state_ = std::make_shared<State>(State{std::move(opened)});
  return process;
}

std::optional<std::vector<uint8_t>> Process::read(uint64_t address, uint64_t size) const {
  const auto bytes = state_->process.bytes(Address(address), size, "");
  return checked(bytes ? std::optional(std::vector(bytes->begin(), bytes->end())) : std::nullopt);
}

std::vector<Image> Process::images() const {
  std::vector<Image> images;
  for (const auto& image : state_->process.images())
    images.push_back({std::string(image.path()), image.address().value()});
  return checked(std::move(images));
}

size_t Process::threadCount() const { return state_->process.threads().size(); }

std::optional<uint64_t> Process::registerValue(size_t thread, std::string_view name) const {
  return checked(thread < threadCount() ? state_->process.threads()[thread].registerValue(name) : std::nullopt);
}

std::vector<Class> Process::classes() const {
  std::vector<Class> classes;
  for (const ListedClass& listed : state_->runtime.classes().all().classes)
    classes.push_back({std::string(listed.name), listed.address.value()});
  return checked(std::move(classes));
}

Object Process::identify(uint64_t word) const {
  const Identity identity = objc_isa::identify(state_->runtime, word);
  Object object{describe(identity), identity.reason, {}};
  if (identity.cls) object.cls = Class{std::string(identity.cls->ref().name), identity.cls->address().value()};
  return checked(std::move(object));
}

Dispatch Process::dispatch(uint64_t receiver, std::string_view selector) const {
  const Prediction prediction = predict(state_->runtime, {objc_isa::identify(state_->runtime, receiver), selector, {}});
  Dispatch dispatch{{}, prediction.reason, prediction.notes};
  if (prediction.outcome == Outcome::Method && prediction.imp) dispatch.imp = prediction.imp->value();
  return checked(std::move(dispatch));
}

std::vector<std::string> Process::caveats() const { return state_->opened->caveats(); }

}  // namespace objc_isa::api
