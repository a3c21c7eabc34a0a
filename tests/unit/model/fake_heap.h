// A fake process with an object graph in it, and perhaps with malloc's records of its blocks.
#pragma once

#include "fake_process.h"

namespace fake {

enum class Records : bool { None, Malloc };

// The ivars of a Node, which was compiled with ARC.
struct NodeIvars {
  Word next = 0, other = 0;  // Strong.
  Word weak = 0, unretained = 0;
  Word context = 0;  // A void *.
};

// Its blocks lie in xzone's early arena. What `heap` allocates by itself is free as far as malloc knows.
class HeapProcess : public Process {
public:
  static constexpr Word kHeap = 0x600000000000;

  explicit HeapProcess(Records kind = Records::Malloc, Cpu cpuKind = Cpu::Arm64e);

  void markInUse(Word address, Word size);
  Word addBuffer(const std::vector<Word>& words);
  // Words past the class's size make its block longer.
  Word addInstance(const Class& cls, const std::vector<Word>& fields = {});
  Word addNode(const NodeIvars& ivars = {});
  // An __NSArrayM, whose elements are the first `count` words of `storage`.
  Word addArray(Word storage, Word count, Word capacity);
  Word addGlobal(const std::string& name, Word value);
  // A thread with these words on its stack, whose address it gives.
  Word addThread(const std::vector<Word>& words, Registers registers = {});
  Word addPoolPage(const std::vector<Word>& entries, Word pthread = 0x1f0000000);
  // The process's only association.
  void associate(Word owner, Word policy, Word value);
  // Up to four variables. It gives the address of the weak table.
  Word registerWeak(Word object, const std::vector<Word>& variables);

  Records records;
  Class node;
  Word zone = 0, arena = 0, zoneList = 0;
};

}  // namespace fake
