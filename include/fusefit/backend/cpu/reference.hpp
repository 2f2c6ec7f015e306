#pragma once

#include <fusefit/backend/engine.hpp>

#include <span>
#include <string>

namespace fusefit::detail {

class reference_engine final : public engine {
public:
  void add(const request& work, event_range range, std::span<compensated> sums) override {
    work.evaluate(range, sums);
  }
  [[nodiscard]] std::string describe() const override {
    return "reference: scalar, one event at a time, in logarithms";
  }
};

} // namespace fusefit::detail
