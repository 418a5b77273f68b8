// Which route a request is for.
#include "frontends/server/router.h"

#include "support/checks.h"

namespace stockade::test {
namespace {

constexpr auto some_routes =
    std::to_array<server::Route>({{"GET", "/things"}, {"GET", "/things/{id}"}, {"DELETE", "/things/{id}"}});

TEST(Router, GivesThePathsParametersDecoded) {
  const auto match = server::find_route(some_routes, "DELETE", "/things/a%2Fb");
  EXPECT_EQ(match.route, &some_routes[2]);
  EXPECT_THAT(match.parameters, ElementsAre(testing::Pair("id", "a/b")));
  EXPECT_THAT(match.other_methods, IsEmpty());
}

TEST(Router, NamesTheMethodsThatAPathTakes) {
  EXPECT_THAT(server::find_route(some_routes, "POST", "/things/1").other_methods,
              ElementsAre("GET", "DELETE"));
  EXPECT_THAT(server::find_route(some_routes, "HEAD", "/things/1").other_methods, IsEmpty());
}

TEST(Router, ParameterIsExactlyOneSegment) {
  for (const char* path : {"/things/", "/things/1/2", "//things", "things", ""})
    EXPECT_EQ(server::find_route(some_routes, "GET", path).route, nullptr) << path;
}

}  // namespace
}  // namespace stockade::test
