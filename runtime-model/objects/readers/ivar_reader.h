// An object as its class's ivars describe it. The other readers of Objective-C objects start from this one.
#pragma once

#include "runtime-model/objects/readers/object_reader.h"
#include "runtime-model/objects/readers/shape.h"

namespace objc_isa {

class IvarReader : public ObjectReader {
public:
  explicit IvarReader(const Class& cls) : cls_(cls) {}

  std::string label(Address /*object*/) const override { return cls_.ref().label(); }
  Fields fields(Address object) const override;
  Result<void> addHoldings(Address object, uint64_t limit, Holdings& holdings) const override;
  std::string nameOf(Address object, const Reference& reference) const override;
  RetainCount retainCount(uint64_t pointer, const Isa& isa) const override;

protected:
  const Class& cls() const { return cls_; }
  const Runtime& runtime() const { return cls_.runtime(); }
  // Not read until it is needed, which spares a summary its round trips.
  const Shape& shape() const { return shape_ ? *shape_ : shape_.emplace(Shape::of(cls_)); }

private:
  Class cls_;
  mutable std::optional<Shape> shape_;
};

}  // namespace objc_isa
