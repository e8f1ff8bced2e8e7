#include "netcode/spare_boxes.hpp"

namespace matchwood::client_detail {
namespace {

thread_local std::vector<std::shared_ptr<ItemBox>> spareBoxes;

void keepSpares(std::span<BoxRef> boxes) {
  constexpr std::size_t mostSpares = 1024, mostWords = 256;
  for (BoxRef& box : boxes) {
    if (box.use_count() != 1 || box->words.capacity() + box->boxes.capacity() > mostWords ||
        spareBoxes.size() >= mostSpares)
      continue;
    std::shared_ptr<ItemBox> spare = std::const_pointer_cast<ItemBox>(std::move(box));
    keepSpares(spare->boxes);
    spare->boxes.clear();
    spareBoxes.push_back(std::move(spare));
  }
}

}  // namespace

void recycle(ComponentValues& values) {
  keepSpares(values.boxes());
  values.clear();
}

void unshare(BoxRef& box) {
  if (box.use_count() < 2 || spareBoxes.empty()) return;
  *spareBoxes.back() = *box;
  box = std::move(spareBoxes.back());
  spareBoxes.pop_back();
}

}  // namespace matchwood::client_detail
