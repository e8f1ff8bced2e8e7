// Between values of one shape that are held at different precisions.
#pragma once

#include "matchwood/protocol/record.hpp"

namespace matchwood::client_detail {

/// Members are matched by name, and those that `from` lacks stay as they are.
void convertValue(const FieldView& from, FieldRef to);

/// `told` was rounded to the steps of `declared`. Where `mine` rounds to the same, `told` takes its finer
/// number. Gives the most that any float is off beyond two steps, or infinity if anything else differs.
double refine(const FieldInfo& declared, const FieldView& mine, FieldRef told);

}  // namespace matchwood::client_detail
