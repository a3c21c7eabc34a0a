#pragma once

#include "decoder/objc/layout_strings.h"
#include "runtime-model/objc/class.h"

namespace objc_isa {

// A word that points to an object, and whose it is.
struct HeapLink {
  enum class Kind : uint8_t {
    Ivar,
    Collection,
    Block,
    Association,
    Buffer,  // In a block that is no object, so that it may be no pointer at all.
    Pool,
    Global,
    ThreadLocal,
    Imp,
    Kernel,
    Stack,
    Register,
    Heap,  // In no known block.
  };

  Kind kind = Kind::Heap;
  Ownership ownership = Ownership::Unknown;
  Address slot;    // Nil for a register or the kernel.
  Address holder;  // Nil unless an object or a buffer holds it.
  std::optional<ClassRef> holderClass;
  std::string holderLabel;  // "Node", "block in -[Feed load]", "48-byte buffer"
  std::string name;         // "next", "[3]", "association keyOne", "thread 1"
  Address target;
  uint64_t offset = 0;  // How far into the target it points.
  // NOLINTBEGIN(readability-redundant-member-init): few links have them.
  Address code = {};        // Of the closure or the block that captured it.
  Address imp = {};         // That calls the block,
  std::string method = {};  // and whose that is, where it is known.
  // NOLINTEND(readability-redundant-member-init)

  static HeapLink root(Kind kind, Ownership ownership, Address slot, std::string name, Address target) {
    return {kind, ownership, slot, Address(), std::nullopt, "", std::move(name), target, 0};
  }
  // Makes it a link to the block that starts there, with an offset for the rest.
  HeapLink& aimAt(Address start) {
    offset = target - start;
    target = start;
    return *this;
  }
};

}  // namespace objc_isa
