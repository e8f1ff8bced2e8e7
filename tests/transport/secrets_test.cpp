#include "transport/fixtures.hpp"

namespace matchwood::transport::test {

TEST(Secrets, RandomBytesDiffer) { EXPECT_NE(randomBytes<16>(), randomBytes<16>()); }

TEST(Secrets, Base64HasTwoAlphabets) {
  EXPECT_EQ(toBase64(Buffer{0xfb, 0xff}), "+/8=");
  EXPECT_EQ(toBase64(Buffer{0xfb, 0xff}, Base64::Url), "-_8");
  for (const Base64 alphabet : {Base64::Standard, Base64::Url}) {
    for (const std::size_t size : {0, 1, 2, 3, 2048}) {
      EXPECT_EQ(fromBase64(toBase64(pattern(size), alphabet), alphabet), pattern(size));
    }
  }
}

TEST(Secrets, TextThatIsNotWhollyBase64IsRefused) {
  for (const char* text : {"+/8", "+/8=x", "-_8=", "a", "ab cd"}) EXPECT_FALSE(fromBase64(text)) << text;
}

TEST(Secrets, OnlyTheSameBytesCompareEqual) {
  EXPECT_TRUE(constantTimeEqual("secret", "secret"));
  EXPECT_TRUE(constantTimeEqual("", ""));
  for (const char* other : {"secreT", "secre", "secrets", ""})
    EXPECT_FALSE(constantTimeEqual("secret", other));
}

}  // namespace matchwood::transport::test
