#include <gmock/gmock.h>

#include <matchwood/service/key_ring.hpp>
#include <matchwood/service/settings.hpp>

#include "e2e/support/process.hpp"

namespace matchwood::serving {
namespace {

struct KeyFile : testing::Test {
  [[nodiscard]] KeyRing ringOf(const std::string& text) const {
    return {"the API key", "", folder.write("keys", text)};
  }

  e2e::TempFolder folder;
  const std::string first = "the-first-key-of-a-test";
  const std::string second = "the-second-key-of-a-test";
};

TEST_F(KeyFile, MayComeFromAnyEditorAndHaveComments) {
  for (const std::string& text :
       {first + "\n" + second, "\xEF\xBB\xBF" + first + "\r\n\r\n  " + second + " \r\n",
        "#the-key-that-was-leaked\n" + first + "\n" + second + "\n"})
    EXPECT_THAT(ringOf(text).current(), testing::ElementsAre(first, second));
}

TEST_F(KeyFile, AMistakeIsNamedByItsLineAndShowsNoKey) {
  for (const std::string& text : {first + "\nsecret", first + "\nsecret\rX-Forged-Header: 1"}) {
    EXPECT_THAT([&] { std::ignore = ringOf(text); },
                testing::ThrowsMessage<SettingsError>(testing::AllOf(
                    testing::HasSubstr("keys:2: "), testing::Not(testing::HasSubstr("secret")))));
  }
  EXPECT_THROW(std::ignore = ringOf("\n"), SettingsError);
  EXPECT_THROW((KeyRing{"the API key", "", folder.path()}), SettingsError);
  EXPECT_THROW((KeyRing{"the API key", first, folder.write("keys", second)}), SettingsError);
}

TEST_F(KeyFile, ARemovedKeyIsRememberedForTheOverlapAndNoLonger) {
  const KeyRing ring = ringOf(first);
  folder.write("keys", second);
  ASSERT_TRUE(e2e::eventually([&] { return ring.current() == KeyRing::Keys{second}; }));
  EXPECT_THAT(ring.withRemoved(), testing::ElementsAre(second, first));
  EXPECT_THAT(ring.withRemoved(std::chrono::steady_clock::now() + KeyRing::overlap),
              testing::ElementsAre(second));
}

}  // namespace
}  // namespace matchwood::serving
