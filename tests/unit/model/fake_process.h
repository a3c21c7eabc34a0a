// A stopped macOS process with objc4-951.1 in it, built a structure at a time, and the commands' answers about it.
// Every offset and bit is written out from objc4's and Mach-O's headers. Only fake_source.cpp sees the product.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace fake {

using Word = uint64_t;
using Registers = std::map<std::string, Word>;

std::string hex(Word word);

struct Segment {
  Word start = 0;
  std::vector<uint8_t> bytes;
  bool isWritable = false;
  Word used = 0;
  bool isSaved = true;  // If not, the process had it and the source lacks it.

  // Zeroed and aligned to 16.
  Word allocate(Word size);
  Word add(const std::vector<Word>& words);
  Word addText(const std::string& text);
};

struct Image {
  Image(std::string imagePath, Word base);

  // 64 bytes of code.
  Word addFunction(const std::string& name);
  // Writes the header and __LINKEDIT from the fields below.
  void link(bool isIntel);
  // As a file, which must have been linked.
  void save(const std::filesystem::path& file) const;

  std::string path;
  bool isListed = true;
  Segment text, data, linkedit;
  Word slide = 0x40000;
  unsigned sourceVersion = 0;
  uint32_t platform = 1;
  std::map<std::string, Word> symbols, exports;
  std::map<std::string, std::pair<Word, Word>> sections;  // Address and size.
  std::vector<uint8_t> chainedFixups;
  std::vector<Word> classes, categories;
};

// The addresses of an objc_class and what hangs from it.
struct Half {
  Word address = 0, ro = 0, rw = 0;
};

struct Class : Half {
  Half meta;
  Word rootMetaclass = 0;
};

struct Ivar {
  std::string name, type;
  uint32_t offset = 0, size = 8;
};

enum class Cpu : bool { Arm64e, Intel };
enum class State : uint8_t { Compiled, Initialized, MadeAtRunTime, Unregistered /* Compiled, but on the heap. */ };
enum class Saved : uint8_t { Everything, ModifiedPages, Fragments };

class Process {
public:
  explicit Process(Cpu kind = Cpu::Arm64e);

  template <class T = Word>
  void put(Word address, std::type_identity_t<T> value) {
    putBytes(address, value, sizeof(T));
  }
  Word get(Word address);
  void setBits(Word address, Word bits) { put(address, get(address) | bits); }

  Class addClass(const std::string& name, const Class* superclass, State state = State::Initialized,
                 uint32_t size = 16);
  Word selector(const std::string& name);
  // A list of pointer-based methods, each with a function called "OWNER SELECTOR".
  Word addMethodList(const std::string& owner, const std::vector<std::string>& selectors);
  void setMethods(const Half& cls, const std::string& owner, const std::vector<std::string>& selectors);
  Word imp(const std::string& name) const { return app.symbols.at("_" + name); }
  void setIvars(const Class& cls, const std::vector<Ivar>& ivars);
  // Eight buckets, whose address it gives.
  Word setCache(const Half& cls, const std::map<std::string, Word>& imps);

  Word isa(Word cls, Word extraRc = 1) const;
  Word addObject(const Class& cls, const std::vector<Word>& fields = {});
  // An instance of a new subclass of `root`.
  Word addObject(const std::string& className, const std::vector<Word>& fields);
  // The word of the side table's count map, whose address it gives.
  Word setSideCount(Word object, Word word);
  // A DenseMap of four buckets and one entry.
  std::vector<Word> denseMap(Word pointer, bool isDisguised, const std::vector<Word>& value);

  // `fields` is a list with semicolons, of PATH=TEXT, PATH~PART and PATH!~PART. A path is a JSON pointer without its
  // first slash, and one that leads nowhere has the text "absent".
  void expect(const std::string& command, const std::string& fields);

  Cpu cpu;
  Image app, libobjc;
  Segment heap, stack;
  Segment sharedCache;  // Its header, if it has any bytes.
  Class root;
  std::vector<Registers> threads;
  std::optional<size_t> selectedThread;
  std::optional<unsigned> addressableBits;
  Saved saved = Saved::Everything;
  bool isRemote = false;
  std::vector<std::pair<Word, Word>> namedClasses;  // Name and class, in gdb_objc_realized_classes.

  std::vector<Segment*> segments();

private:
  void putBytes(Word address, Word value, unsigned size);
  Half addHalf(Segment& home, Word name, uint32_t flags, uint32_t size, State state);
  void writeNameTable();

  std::map<std::string, Word> selectors_;
  Word emptyCache_, nameTable_, sideTables_;
};

// Runs a command as the shell would, with --json, and compares as Process::expect does.
void expectAnswer(Process* process, const std::string& command, const std::string& input, const std::string& fields);

}  // namespace fake
