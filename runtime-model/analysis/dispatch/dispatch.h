// Predicts a message send by doing, on our side, what objc_msgSend and lookUpImpOrForward would do.
#pragma once

#include <variant>

#include "runtime-model/analysis/dispatch/compiled_imps.h"
#include "runtime-model/objc/cache.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa {

struct Send {
  Identity receiver;
  std::string_view selector;
  // For a super send: the class or metaclass whose method says `super`.
  std::optional<Class> superOf;

  // As -[Class selector] asks. The receiver then has no address.
  bool isToAnyInstance() const { return receiver.kind == ObjectKind::Instance && receiver.word == 0; }
  // As a method's name asks, where the class is in a library that is not among the files.
  bool isToExternalClass() const {
    return (receiver.kind == ObjectKind::Instance || receiver.kind == ObjectKind::Class) && receiver.word == 0 &&
           !receiver.cls;
  }
};

enum class Outcome : uint8_t { Method, Resolver, Forward, Nil, Crash, Unknown };

struct CacheStep {
  ClassRef cls;
  std::optional<Cache> cache;
  Probe probe;
  std::optional<Fault> fault;
};

struct ListStep {
  ClassRef cls;
  SearchedClass searched;
  bool found = false;
};

// Code that the runtime calls before it has an answer.
struct Prelude {
  ClassRef sentTo;
  Implementation implementation;
};

struct Prediction {
  Outcome outcome = Outcome::Unknown;
  std::string reason;  // For nil, crash and unknown.
  Selector selector;
  std::optional<ClassRef> lookupClass;
  std::vector<std::variant<CacheStep, ListStep>> trace;

  std::optional<Address> imp;
  std::optional<Implementation> winner;  // Absent where a cache answers with code that no list has.
  CompiledImp compiled;                  // The winner's.
  std::vector<Implementation> shadowed;
  // The lists' answer, or its absence, where a cache entry overrules it.
  bool cacheDisagrees = false;
  std::optional<Implementation> overruled;

  std::optional<bool> cacheHit;
  std::optional<uint32_t> slot;
  std::optional<ClassRef> slotClass;
  std::optional<uint32_t> newCapacity;

  std::vector<Prelude> initializers;
  std::vector<Prelude> resolvers;
  // For -class and +class as a root class defines them: the answer depends on the receiver alone.
  std::optional<ClassRef> returnsClass;
  std::vector<std::string> notes;
};

Prediction predict(const Runtime& runtime, const Send& send);

// The +initialize calls that a first message to `cls` sets off, superclasses first.
std::vector<Prelude> pendingInitializers(const Class& cls);

// The resolvers that will be asked when `cls` has no method. NSObject's own do nothing and are left out.
Result<std::vector<Prelude>> resolversOf(const Class& cls);

}  // namespace objc_isa
