#include "matchwood/protocol/packing.hpp"

#include "quantize.hpp"

namespace matchwood {
namespace {

/// Calls `visit(word, bits, max)` for each word in use, in order, until it returns false. A length is visited
/// before it is read, so `visit` may be what writes it.
template <class Words, class Visit>
bool visitWords(const FieldInfo& field, Words* words, Visit& visit) {
  const auto visitBounded = [&](std::size_t index) {
    return visit(words[index], bitsFor(field.maxWord), field.maxWord);
  };
  switch (field.kind) {
    case FieldKind::String:
      if (!visitBounded(0)) return false;
      for (std::size_t byte = 0; byte < words[0]; byte += 4) {
        const auto bits = static_cast<unsigned>(8 * std::min<std::size_t>(4, words[0] - byte));
        if (!visit(words[1 + byte / 4], bits, static_cast<Word>(lowBits(bits)))) return false;
      }
      return true;
    case FieldKind::List:
      if (!visitBounded(0)) return false;
      [[fallthrough]];
    case FieldKind::Array:
      for (std::size_t item = 0; item < quantize::itemCount(field, words); ++item) {
        if (!visitWords(field.children.front(), words + quantize::itemOffset(field, item), visit))
          return false;
      }
      return true;
    case FieldKind::Quaternion:
      if (field.step != 0)
        return visit(words[0], 2, 3) && visitBounded(1) && visitBounded(2) && visitBounded(3);
      [[fallthrough]];
    case FieldKind::Vector:
    case FieldKind::Struct:
      return std::ranges::all_of(field.children, [&](const FieldInfo& child) {
        return visitWords(child, words + child.offset, visit);
      });
    default:
      return visitBounded(0) && (field.words == 1 || visitBounded(1));
  }
}

/// For words within their bounds: whether floats are finite and text is UTF-8.
bool isWellFormed(const FieldInfo& field, const Word* words) {
  switch (field.kind) {
    case FieldKind::Float32:
    case FieldKind::Float64:
      return std::isfinite(quantize::getNumber(field, words));
    case FieldKind::String:
      return quantize::isUtf8(quantize::getText(words));
    case FieldKind::Array:
    case FieldKind::List:
      for (std::size_t item = 0; item < quantize::itemCount(field, words); ++item) {
        if (!isWellFormed(field.children.front(), words + quantize::itemOffset(field, item))) return false;
      }
      return true;
    default:
      return std::ranges::all_of(
          field.children, [&](const FieldInfo& child) { return isWellFormed(child, words + child.offset); });
  }
}

}  // namespace

void pack(const FieldInfo& field, const Word* words, BitWriter& out) {
  auto write = [&](Word word, unsigned bits, Word /*max*/) {
    out.write(word, bits);
    return true;
  };
  visitWords(field, words, write);
}

bool unpack(const FieldInfo& field, BitReader& in, Word* words) {
  std::fill_n(words, field.words, 0);
  return unpackInUse(field, in, words);
}

bool unpackInUse(const FieldInfo& field, BitReader& in, Word* words) {
  auto read = [&](Word& word, unsigned bits, Word max) {
    word = in.read(bits);
    return word <= max && !in.failed();
  };
  return visitWords(field, words, read) && isWellFormed(field, words);
}

std::size_t packedBits(const FieldInfo& field, const Word* words) {
  std::size_t total = 0;
  auto count = [&](Word /*word*/, unsigned bits, Word /*max*/) {
    total += bits;
    return true;
  };
  visitWords(field, words, count);
  return total;
}

void gatherInUse(const FieldInfo& field, const Word* words, std::vector<Word>& gathered) {
  auto append = [&](Word word, unsigned /*bits*/, Word max) {
    gathered.push_back(word);
    return word <= max;
  };
  visitWords(field, words, append);
}

std::optional<std::size_t> spreadInUse(const FieldInfo& field, std::span<const Word> gathered, Word* words) {
  std::size_t taken = 0;
  auto take = [&](Word& word, unsigned /*bits*/, Word max) {
    word = taken < gathered.size() ? gathered[taken] : 0;
    ++taken;
    return word <= max;
  };
  if (!visitWords(field, words, take)) return std::nullopt;
  return taken;
}

bool isValid(const FieldInfo& field, const Word* words) {
  auto check = [](Word word, unsigned /*bits*/, Word max) { return word <= max; };
  return visitWords(field, words, check) && isWellFormed(field, words);
}

std::vector<std::uint8_t> wordWidths(const FieldInfo& field) {
  // With every length at its limit, every word is in use.
  std::vector<Word> longest(field.words);
  std::vector<std::uint8_t> widths;
  auto measure = [&](Word& word, unsigned bits, Word max) {
    word = max;
    widths.push_back(static_cast<std::uint8_t>(bits));
    return true;
  };
  visitWords(field, longest.data(), measure);
  return widths;
}

}  // namespace matchwood
