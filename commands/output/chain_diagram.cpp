//  instance          class           metaclass
//  0x600000 ╌╌╌╌▶    Son  ╌╌╌╌╌╌▶    Son (meta) ╌╌╌╌╮
//                     │               │             ╎
//                     ▼               ▼             ╎
//                    Root ╌╌╌╌╌╌▶    Root (meta) ◀╌╌┤
//                     │ ▲             │ ╰╌╌╌╌╌╌╌╌╌╌╌╯
//                     ▼ ╰─────────────╯
//                    nil
#include "commands/output/chain_diagram.h"

#include <algorithm>

namespace objc_isa {
namespace {

constexpr size_t kArrowWidth = 6;
constexpr size_t kAddressWidth = 14;
constexpr std::string_view kLegend = "╌▶ isa  ─▶ superclass";

std::string cutTo(std::string name, size_t widest) {
  if (displayWidth(name) <= widest) return name;
  name.resize(std::min(name.size(), 4 * widest));
  // It ends in ASCII, so as not to end in a part of a letter.
  while (displayWidth(name) >= widest || (!name.empty() && static_cast<unsigned char>(name.back()) >= 0x80))
    name.pop_back();
  return name + "…";
}

// One line, written from left to right.
class Pen {
public:
  explicit Pen(TextWriter& text) : text_(text) {}

  Pen& put(std::string_view piece, Style style = Style::Plain) {
    text_.write(piece, style);
    column_ += displayWidth(piece);
    return *this;
  }
  Pen& fillTo(size_t column, std::string_view filler = " ") {
    while (column_ < column) put(filler);
    return *this;
  }
  Pen& link(std::string_view whole, bool isBroken) { return isBroken ? put("✗", Style::Bad) : put(whole); }
  void end() { text_.endLine(); }

private:
  TextWriter& text_;
  size_t column_ = 0;
};

class Diagram {
public:
  Diagram(TextWriter& text, std::optional<Address> instance, const Chain& chain)
      : text_(text.unfolded()), screenWidth_(text.width()), instance_(instance), chain_(chain) {
    classColumn_ = instance ? fmt::formatted_size("{}", *instance) + kArrowWidth : 0;
    placeColumns();
    if (screenWidth_ == 0 || railColumn_ < screenWidth_) return;
    const size_t others = classColumn_ + kAddressWidth + (2 * kArrowWidth) - 1;
    widestName_ = std::max(screenWidth_, others + kAddressWidth) - others;
    placeColumns();
  }

  // The names that had to be cut, in full.
  Table cutNames() const {
    Table table;
    for (const Chain::Row& row : chain_.rows) {
      if (labelOf(row.cls) != row.cls.label()) table.add({row.cls.cls.address.text(), row.cls.label()});
      if (row.metaclass && !isOwnMetaclass(row) && metaclassLabel(row) != row.metaclass->label())
        table.add({row.metaclass->cls.address.text(), row.metaclass->label()});
    }
    return table;
  }

  void draw() {
    Pen heading(text_);
    if (instance_) heading.put("instance", Style::Faint);
    heading.fillTo(classColumn_).put("class", Style::Faint).fillTo(metaclassColumn_).put("metaclass", Style::Faint);
    const size_t room = screenWidth_ == 0 ? SIZE_MAX : screenWidth_;
    const size_t legendColumn = std::min(railColumn_ + 3, room - displayWidth(kLegend));
    if (legendColumn > metaclassColumn_ + std::size("metaclass"))
      heading.fillTo(legendColumn).put(kLegend, Style::Faint);
    heading.end();
    for (const Chain::Row& row : chain_.rows) {
      drawNames(row);
      drawAddresses(row);
      if (!row.cls.links) break;
      if (isRoot(row)) {
        drawRootLinks(row);
      } else {
        drawSuperclassLinks(row);
      }
    }
  }

private:
  static bool isRoot(const Chain::Row& row) { return row.cls.links && !row.cls.links->superclass; }
  static bool hasMetaclassLinks(const Chain::Row& row) { return row.metaclass && row.metaclass->links; }

  static bool isOwnMetaclass(const Chain::Row& row) { return row.metaclass->label() == row.cls.label() + " (meta)"; }

  std::string labelOf(const ChainNode& node) const { return cutTo(node.label(), widestName_); }
  std::string metaclassLabel(const Chain::Row& row) const {
    if (widestName_ == SIZE_MAX) return row.metaclass->label();
    return isOwnMetaclass(row) ? "(meta)" : cutTo(row.metaclass->label(), kAddressWidth);
  }

  void placeColumns() {
    size_t classWidth = kAddressWidth;
    size_t metaclassWidth = kAddressWidth;
    for (const Chain::Row& row : chain_.rows) {
      classWidth = std::max(classWidth, displayWidth(labelOf(row.cls)));
      if (row.metaclass) metaclassWidth = std::max(metaclassWidth, displayWidth(metaclassLabel(row)));
    }
    metaclassColumn_ = classColumn_ + classWidth + kArrowWidth;
    railColumn_ = metaclassColumn_ + metaclassWidth + kArrowWidth - 2;
  }

  bool isBroken(const std::optional<ChainNode>& node, Link link) const {
    return node && chain_.isBroken(node->cls.address, link);
  }
  Style styleOf(const ChainNode& node) const {
    return isBroken(node, Link::Bits) || isBroken(node, Link::Cache) ? Style::Bad : Style::Strong;
  }

  // The rail on the right carries every metaclass's isa down to the root metaclass.
  void endWithRail(Pen& pen) const {
    if (hasRail_) pen.fillTo(railColumn_).put("╎");
    pen.end();
  }

  void drawNames(const Chain::Row& row) {
    Pen pen(text_);
    if (instance_ && &row == chain_.rows.data())
      pen.put(fmt::format("{} ", *instance_)).fillTo(classColumn_ - 2, "╌").put("▶");
    pen.fillTo(classColumn_).put(labelOf(row.cls), styleOf(row.cls));
    if (!row.metaclass) return endWithRail(pen);
    pen.put(" ").fillTo(metaclassColumn_ - 2, "╌").link("▶", isBroken(row.cls, Link::Isa)).put(" ");
    pen.put(metaclassLabel(row), styleOf(*row.metaclass));
    if (!hasMetaclassLinks(row)) return endWithRail(pen);

    const bool isaIsBroken = isBroken(row.metaclass, Link::Isa);
    pen.put(" ");
    if (isRoot(row)) pen.put("◀");
    if (isaIsBroken && !isRoot(row)) {
      pen.put("╌").link("", true);
      return endWithRail(pen);
    }
    pen.fillTo(railColumn_, "╌").put(hasRail_ ? "┤" : "╮").end();
    hasRail_ = true;
  }

  void drawAddresses(const Chain::Row& row) {
    Pen pen(text_);
    pen.fillTo(classColumn_).put(row.cls.cls.address.text(), Style::Faint);
    if (row.metaclass) pen.fillTo(metaclassColumn_).put(row.metaclass->cls.address.text(), Style::Faint);
    endWithRail(pen);
  }

  void drawSuperclassLinks(const Chain::Row& row) {
    const auto drawLine = [&](std::string_view whole, bool marksBreaks) {
      Pen pen(text_);
      pen.fillTo(classColumn_ + 1).link(whole, marksBreaks && isBroken(row.cls, Link::Superclass));
      if (hasMetaclassLinks(row))
        pen.fillTo(metaclassColumn_ + 1).link(whole, marksBreaks && isBroken(row.metaclass, Link::Superclass));
      endWithRail(pen);
    };
    drawLine("│", false);
    drawLine("▼", true);
    if (&row != &chain_.rows.back() || !chain_.beyond) return;
    Pen pen(text_);
    pen.fillTo(classColumn_)
        .put(cutTo(chain_.beyond->label(), widestName_), chain_.external == nullptr ? Style::Bad : Style::Plain);
    if (chain_.external != nullptr)
      pen.put(" ").fillTo(metaclassColumn_).put(fmt::format("in {}", chain_.external->libraryName()));
    pen.end();
  }

  void drawRootLinks(const Chain::Row& row) {
    Pen first(text_);
    Pen second(text_);
    first.fillTo(classColumn_ + 1).put("│");
    if (hasMetaclassLinks(row)) {
      first.put(" ").link("▲", isBroken(row.metaclass, Link::Superclass)).fillTo(metaclassColumn_ + 1).put("│ ╰");
      first.link("╌", isBroken(row.metaclass, Link::Isa)).fillTo(railColumn_, "╌").put("╯");
    }
    first.end();
    second.fillTo(classColumn_ + 1).link("▼", isBroken(row.cls, Link::Superclass));
    if (hasMetaclassLinks(row)) second.put(" ╰").fillTo(metaclassColumn_ + 1, "─").put("╯");
    second.end();
    Pen(text_).fillTo(classColumn_).put("nil").end();
  }

  TextWriter text_;
  size_t screenWidth_;
  size_t widestName_ = SIZE_MAX;  // Less where the whole drawing would not fit the screen.
  std::optional<Address> instance_;
  const Chain& chain_;
  size_t classColumn_ = 0;
  size_t metaclassColumn_ = 0;
  size_t railColumn_ = 0;
  bool hasRail_ = false;
};

}  // namespace

void drawChain(TextWriter& text, std::optional<Address> instance, const Chain& chain) {
  Diagram diagram(text, instance, chain);
  diagram.draw();
  diagram.cutNames().writeSection(text, "In full");
}

}  // namespace objc_isa
