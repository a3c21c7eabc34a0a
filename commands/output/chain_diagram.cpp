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
      : text_(text), instance_(instance), chain_(chain) {
    size_t classWidth = kAddressWidth;
    size_t metaclassWidth = kAddressWidth;
    for (const Chain::Row& row : chain.rows) {
      classWidth = std::max(classWidth, displayWidth(row.cls.label()));
      if (row.metaclass) metaclassWidth = std::max(metaclassWidth, displayWidth(row.metaclass->label()));
    }
    classColumn_ = instance ? fmt::formatted_size("{}", *instance) + kArrowWidth : 0;
    metaclassColumn_ = classColumn_ + classWidth + kArrowWidth;
    railColumn_ = metaclassColumn_ + metaclassWidth + kArrowWidth - 2;
  }

  void draw() {
    Pen heading(text_);
    if (instance_) heading.put("instance", Style::Faint);
    heading.fillTo(classColumn_).put("class", Style::Faint).fillTo(metaclassColumn_).put("metaclass", Style::Faint);
    heading.fillTo(railColumn_ + 3).put("╌▶ isa  ─▶ superclass", Style::Faint).end();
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
    pen.fillTo(classColumn_).put(row.cls.label(), styleOf(row.cls));
    if (!row.metaclass) return endWithRail(pen);
    pen.put(" ").fillTo(metaclassColumn_ - 2, "╌").link("▶", isBroken(row.cls, Link::Isa)).put(" ");
    pen.put(row.metaclass->label(), styleOf(*row.metaclass));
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
    if (chain_.external == nullptr) return pen.fillTo(classColumn_).put(chain_.beyond->label(), Style::Bad).end();
    pen.fillTo(classColumn_)
        .put(chain_.beyond->label())
        .fillTo(metaclassColumn_)
        .put(fmt::format("in {}", chain_.external->libraryName()))
        .end();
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

  TextWriter& text_;
  std::optional<Address> instance_;
  const Chain& chain_;
  size_t classColumn_ = 0;
  size_t metaclassColumn_ = 0;
  size_t railColumn_ = 0;
  bool hasRail_ = false;
};

}  // namespace

void drawChain(TextWriter& text, std::optional<Address> instance, const Chain& chain) {
  Diagram(text, instance, chain).draw();
}

}  // namespace objc_isa
