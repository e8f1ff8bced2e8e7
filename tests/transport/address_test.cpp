#include <unordered_set>

#include "transport/fixtures.hpp"

namespace matchwood::transport::test {

TEST(Address, PrintsWhatItParsed) {
  for (const char* text : {"127.0.0.1:7777", "0.0.0.0:0", "[::1]:65535", "[2001:db8::7]:1", "[::]:80"}) {
    EXPECT_EQ(addressOf(text).toString(), text);
  }
}

TEST(Address, RefusesWhatIsNotAHostAndAPort) {
  for (const char* text :
       {"", ":", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1", "127.0.0.1:80x", "::1:80",
        "[::1]", "[::1:80", "[127.0.0.1]:80", "1.2.3:80", "localhost:80", "[fe80::1%lo]:80"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
  EXPECT_FALSE(Address::parseHost({"127.0.0.1\0x", 11}));
}

TEST(Address, AHostParsesWithOrWithoutBrackets) {
  EXPECT_EQ(Address::parseHost("::1", 5), addressOf("[::1]:5"));
  EXPECT_EQ(Address::parseHost("[::1]", 5), addressOf("[::1]:5"));
  EXPECT_EQ(Address::parseHost("127.0.0.1", 5), Address::v4({127, 0, 0, 1}, 5));
}

TEST(Address, AMappedAddressIsItsIPv4Address) {
  EXPECT_EQ(addressOf("[::ffff:127.0.0.1]:9"), addressOf("127.0.0.1:9"));
  EXPECT_EQ(addressOf("[::ffff:127.0.0.1]:9").hash(), addressOf("127.0.0.1:9").hash());
}

TEST(Address, KnowsLoopbackAndWildcardInBothFamilies) {
  for (const char* text : {"127.9.9.9:1", "[::1]:1"}) EXPECT_TRUE(addressOf(text).isLoopback()) << text;
  for (const char* text : {"0.0.0.0:1", "[::]:1", "[::127.0.0.1]:1"})
    EXPECT_FALSE(addressOf(text).isLoopback()) << text;
  for (const char* text : {"0.0.0.0:1", "[::]:1"}) EXPECT_TRUE(addressOf(text).isWildcard()) << text;
  for (const char* text : {"0.0.0.1:1", "[::1]:1"}) EXPECT_FALSE(addressOf(text).isWildcard()) << text;
}

TEST(Address, NeighboursHashApart) {
  std::unordered_set<std::size_t> hashes;
  for (std::uint8_t host = 0; host < 32; ++host) {
    for (std::uint16_t port = 0; port < 32; ++port)
      hashes.insert(Address::v4({127, 0, 0, host}, port).hash());
  }
  EXPECT_EQ(hashes.size(), 1024U);
}

}  // namespace matchwood::transport::test
