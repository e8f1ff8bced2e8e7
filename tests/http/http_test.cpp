#include <gmock/gmock.h>

#include <future>

#include <matchwood/http/json.hpp>
#include <matchwood/http/router.hpp>
#include <matchwood/http/server.hpp>
#include "e2e/support/http.hpp"

namespace matchwood::serving {
namespace {

using testing::HasSubstr;

struct HttpPort : testing::Test {
  void route(const std::string& method, const std::string& pattern, HttpHandler handler) {
    routes.push_back({method, pattern, std::move(handler)});
    server.emplace(
        HttpOptions{.name = "the test",
                    .address = *Address::parseHost("127.0.0.1"),
                    .threads = 2,
                    .maxBodyBytes = 200},
        [this](HttpRequest& request, const HttpReply& reply) { dispatch(routes, request, reply); });
    http.url = server->url();
  }

  /// Calls a route that keeps its HttpReply, and returns once it has it.
  std::pair<std::future<e2e::Answer>, HttpReply> callAndHold() {
    route("GET", "/later", [this](HttpRequest&, const HttpReply& reply) {
      held.set_value(std::make_unique<HttpReply>(reply));
    });
    auto answer = std::async(std::launch::async, [this] { return http.get("/later"); });
    return {std::move(answer), *held.get_future().get()};
  }

  std::promise<std::unique_ptr<HttpReply>> held;
  std::vector<Route> routes;
  std::optional<HttpServer> server;
  e2e::Http http;
};

TEST_F(HttpPort, RoutesByMethodAndPath) {
  route("GET", "/things/{id}/name", [](HttpRequest& request, const HttpReply& reply) {
    reply([text = request.parts.at("id") + request.query.at("and")] { return HttpResponse{.body = text}; });
  });
  EXPECT_EQ(http.get("/things/a%20b/name?and=c").body, "a bc");
  for (const char* path : {"/", "/things", "/things//name", "/things/a/name/more"}) {
    EXPECT_EQ(http.get(path).text("error"), "not_found") << path;
  }
  const e2e::Answer wrong = http.post("/things/a/name");
  EXPECT_EQ(wrong.status, 405);
  EXPECT_EQ(wrong.headers.at("allow"), "GET");
}

TEST_F(HttpPort, AnAnswerMayComeLaterFromAnotherThread) {
  auto [answer, reply] = callAndHold();
  EXPECT_EQ(http.get("/other").status, 404);
  reply([] { return HttpResponse{.body = "first"}; });
  reply([] { return HttpResponse{.body = "second"}; });
  EXPECT_EQ(answer.get().body, "first");
}

TEST_F(HttpPort, ARequestThatIsDroppedGetsA503) {
  auto [answer, reply] = callAndHold();
  reply = nullptr;
  EXPECT_EQ(answer.get().status, 503);
}

TEST_F(HttpPort, StopsWhileARequestWaitsAndIgnoresItsLateAnswer) {
  auto [answer, reply] = callAndHold();
  server.reset();
  reply([] { return HttpResponse{}; });
  EXPECT_NE(answer.get().status, 200);
}

TEST_F(HttpPort, AHandlersExceptionIsA500WithoutItsDetails) {
  route("GET", "/", [](HttpRequest&, const HttpReply&) { throw std::runtime_error{"private"}; });
  const e2e::Answer answer = http.get("/");
  EXPECT_EQ(answer.status, 500);
  EXPECT_THAT(answer.body, Not(HasSubstr("private")));
}

TEST_F(HttpPort, ABadBodyIsRefusedWithItsCause) {
  route("POST", "/", [](HttpRequest& request, const HttpReply& reply) {
    const JsonFields body{request, {"name", "size"}};
    reply([name = body.requiredText("name", 4), size = body.integer("size", 1, 9)] {
      return jsonResponse({name, size.value_or(0)});
    });
  });
  EXPECT_EQ(http.post("/", R"({"name": "ann", "size": 9})").body, "[\"ann\",9]\n");
  const std::pair<std::string, const char*> cases[] = {
      {"{", "not JSON"},
      {"{\"name\": \"\xff\"}", "not JSON"},
      {"[]", "must be a JSON object"},
      {std::string(100, '['), "nested more than 16 deep"},
      {"", "\"name\" is required"},
      {R"({"name": 1})", "\"name\" must be a string"},
      {R"({"name": "annie"})", "longer than 4 bytes"},
      {R"({"nmae": "ann"})", "\"nmae\" is not a field"},
      {R"({"name": "ann", "size": 18446744073709551615})", "from 1 to 9"}};
  for (const auto& [body, cause] : cases) {
    const e2e::Answer answer = http.post("/", body);
    EXPECT_EQ(answer.status, 400) << body;
    EXPECT_THAT(answer.text("message"), HasSubstr(cause));
  }
  EXPECT_EQ(http.post("/", std::string(201, ' ')).status, 413);
  EXPECT_EQ(http.with("Transfer-Encoding: chunked").post("/", std::string(201, ' ')).status, 413);
}

struct HttpClient : HttpPort {
  void answerWith(const std::string& body) {
    route("GET", "/", [body](HttpRequest&, const HttpReply& reply) {
      reply([body] { return HttpResponse{.body = body}; });
    });
  }

  /// Starts a call that is never answered, and returns once the server has it.
  http::Client::CallId startUnanswered(http::Call call) {
    route("GET", "/", [this](HttpRequest&, const HttpReply& reply) {
      held.set_value(std::make_unique<HttpReply>(reply));
    });
    call.url = server->url();
    call.nearby = true;
    const auto id =
        client.start(std::move(call), [this](http::CallResult ended) { result = std::move(ended); });
    while (waiting.wait_for(std::chrono::milliseconds{1}) != std::future_status::ready) client.advance();
    return id;
  }

  std::future<std::unique_ptr<HttpReply>> waiting = held.get_future();
  http::Client client;
  std::optional<http::CallResult> result;
};

TEST_F(HttpClient, SendsItsMethodHeadersAndWholeBody) {
  route("PATCH", "/", [](HttpRequest& request, const HttpReply& reply) {
    reply([text = request.headers.at("content-type") + request.headers.at("colour") + request.body] {
      return HttpResponse{.status = 201, .body = text, .headers = {{"Some-Name", "Value"}}};
    });
  });
  using namespace std::string_literals;
  const http::CallResult answer = http::fetch(
      {.method = "PATCH", .url = server->url(), .body = "a\0b"s, .headers = {"Colour: red"}, .nearby = true});
  EXPECT_EQ(answer.status, 201);
  EXPECT_EQ(answer.body, "application/jsonreda\0b"s);
  EXPECT_EQ(answer.headers.at("some-name"), "Value");
}

TEST_F(HttpClient, RefusesAnAnswerOverItsLimit) {
  answerWith("12345");
  EXPECT_EQ(http::fetch({.url = server->url(), .maxAnswerBytes = 5, .nearby = true}).body, "12345");
  const http::CallResult answer = http::fetch({.url = server->url(), .maxAnswerBytes = 4, .nearby = true});
  EXPECT_EQ(answer.status, 0);
  EXPECT_EQ(answer.describe(), "the answer is longer than 4 bytes");
}

TEST_F(HttpClient, PassesOnWholeLinesAndKeepsTheRest) {
  answerWith("one\n\ntwo\nthr");
  std::vector<std::string> lines;
  const auto keep = [&lines](std::string_view line) { lines.emplace_back(line); };
  EXPECT_EQ(http::fetch({.url = server->url(), .nearby = true, .onLine = keep}).body, "thr");
  EXPECT_THAT(lines, testing::ElementsAre("one", "", "two"));
}

TEST_F(HttpClient, SpeaksOnlyHttp) {
  const e2e::TempFolder folder;
  EXPECT_THAT(http::fetch({.url = "file://" + folder.write("a.txt", "text")}).body, HasSubstr("Protocol"));
}

TEST_F(HttpClient, ACallThatIsGivenUpEndsWithoutAStatus) {
  bool enough = false;
  startUnanswered({.timeout = {}, .giveUp = [&enough] { return enough; }});
  EXPECT_FALSE(result);
  enough = true;
  client.advance();
  ASSERT_TRUE(result);
  EXPECT_EQ(result->status, 0);
  EXPECT_EQ(result->body, "the call was given up");
}

TEST_F(HttpClient, ACancelledCallIsNeverHeardOfAgain) {
  const auto id = startUnanswered({.timeout = {}});
  client.cancel(id);
  server.reset();
  client.advance();
  client.cancel(id);
  EXPECT_FALSE(result);
}

}  // namespace
}  // namespace matchwood::serving
