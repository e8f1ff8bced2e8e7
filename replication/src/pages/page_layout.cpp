#include "pages/page_layout.hpp"

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::replication {
namespace {

/// Of one component's groups, only the first few can have a course.
constexpr std::size_t mostCourses = 3;

bool isPlainField(const FieldInfo& field) {
  const bool isFixedSize = field.kind == FieldKind::Array
                               ? !field.isBoxed
                               : !field.hasItems() && !field.hasBytes() && field.kind != FieldKind::Variant;
  return isFixedSize && std::ranges::all_of(field.children, isPlainField);
}

/// In the order of the fields, with a struct's own axes first.
void findGroups(const FieldInfo& field, std::uint32_t at, bool inArray, std::vector<ColumnGroup>& groups) {
  if (RotationGrid::serves(field)) {
    groups.push_back({ColumnGroup::Kind::Rotation,
                      {at, at + 1, at + 2, at + 3},
                      0,
                      inArray ? 0 : RotationCourse::words,
                      RotationGrid{field}});
  } else if (field.kind == FieldKind::Angle && !inArray) {
    groups.push_back({ColumnGroup::Kind::Axes, {at}, 0, 1});
  } else if (field.kind == FieldKind::Array && !field.isBoxed) {
    const FieldInfo& item = field.children.front();
    for (std::uint32_t index = 0; index < field.count; ++index)
      findGroups(item, at + index * item.words, true, groups);
  } else if (field.kind == FieldKind::Struct || field.kind == FieldKind::Vector) {
    ColumnGroup axes{ColumnGroup::Kind::Axes};
    for (const FieldInfo& child : field.children) {
      if (child.kind == FieldKind::Fixed && (child.name == "x" || child.name == "y" || child.name == "z"))
        axes.columns.push_back(at + child.offset);
    }
    axes.courseWords = static_cast<std::uint32_t>(axes.columns.size());
    if (!axes.columns.empty() && !inArray) groups.push_back(std::move(axes));
    for (const FieldInfo& child : field.children) findGroups(child, at + child.offset, inArray, groups);
  }
}

}  // namespace

RotationCourse RotationCourse::in(const Word* from) {
  const auto at = [from](std::size_t index) { return std::int64_t{static_cast<std::int32_t>(from[index])}; };
  return {{at(0), at(1), at(2), at(3)}, {at(4), at(5), at(6)}};
}

void RotationCourse::store(Word* to) const {
  for (const std::int64_t part : start) *to++ = static_cast<Word>(part);
  for (const std::int64_t part : spin) *to++ = static_cast<Word>(part);
}

FixedRotation RotationCourse::at(const RotationGrid& grid, std::uint32_t tick) const {
  return turned(
      {start[0] * grid.grain(), start[1] * grid.grain(), start[2] * grid.grain(), start[3] * grid.grain()},
      spin, tick);
}

ComponentLayout::ComponentLayout(const FieldInfo& root)
    : fields(&root),
      bits(wordWidths(root)),
      width(root.words),
      boxes(boxedFields(root)),
      isPlain(isPlainField(root)) {
  findGroups(root, 0, false, groups);
  std::vector<bool> isGrouped(root.words);
  std::size_t courses = 0;
  for (ColumnGroup& group : groups) {
    if (group.courseWords > 0 && ++courses > mostCourses) group.courseWords = 0;
    group.course = std::exchange(width, width + group.courseWords);
    for (const std::uint32_t column : group.columns) isGrouped[column] = true;
  }
  ColumnGroup others{ColumnGroup::Kind::Others};
  for (std::uint32_t column = 0; column < root.words; ++column) {
    if (!isGrouped[column]) others.columns.push_back(column);
  }
  if (!others.columns.empty()) groups.push_back(std::move(others));
}

std::size_t framingBitsOf(const ComponentLayout& layout) {
  constexpr std::size_t forLength = 28, forCourse = 12, forCourseWord = 34;
  std::size_t bits = layout.isPlain ? 0 : forLength;
  for (const ColumnGroup& group : layout.groups)
    bits += group.courseWords > 0 ? forCourse + forCourseWord * group.courseWords : 0;
  return bits;
}

const ComponentLayout& PageLayout::of(std::uint32_t number) const {
  static const FieldInfo tag;
  return *used_.get(number, [&] {
    return std::make_unique<ComponentLayout>(number < streamedMark ? components_[number].root : tag);
  });
}

}  // namespace matchwood::replication
