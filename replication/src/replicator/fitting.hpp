// Decides which of an entity's components are streamed, so that the rest always fit one datagram.
#pragma once

#include "pages/page_coding.hpp"
#include "replicator/captured_values.hpp"

namespace matchwood::replication {

/// The bits that are left for the values of an entity that has that many components, once they are named, and
/// a parent, and as many as it could have of the game's secret types.
std::size_t roomForValues(std::size_t components, std::size_t secretTypes);

/// Appends the streamed ones among the components of `entity` that `readers` get: the largest, and no more
/// than need be. What everyone gets is decided first and alone, so that secrets do not shape it.
void listStreamed(const CapturedValues& values, const CapturedEntity& entity, Readers readers,
                  std::size_t secretTypes, std::vector<std::uint32_t>& out);

}  // namespace matchwood::replication
