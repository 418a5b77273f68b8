// What the container backends read before they reach any platform.
#include "backends/container/ownership.h"
#include "backends/kubernetes/access.h"
#include "formats/encoding.h"
#include "support/host.h"

namespace stockade::test {
namespace {

TEST(Addresses, AreTakenApart) {
  const http::Endpoint secure = must(http::parse_endpoint("https://[::1]:6443/k8s/"));
  EXPECT_EQ(str("{} {} {}", secure.host, secure.port, secure.prefix), "::1 6443 /k8s");
  EXPECT_TRUE(secure.tls);
  EXPECT_EQ(must(http::parse_endpoint("https://api.example")).port, "443");
  for (const char* host : {"10.0.0.1", "10.0.0.1.example", "10.0.0.1000", "9lives.example"})
    EXPECT_EQ(must(http::parse_endpoint(str("https://{}:6443", host))).host, host);
  EXPECT_EQ(must(http::parse_endpoint("unix:///run/x.sock")).socket_path, "/run/x.sock");
  for (const char* bad : {"", "host:80", "ftp://host", "tcp://", "tcp://:80", "tcp://host:x",
                          "tcp://host:99999", "tcp://host:80x", "tcp://[::1]x", "http://a\r\nb"})
    EXPECT_FALSE(http::parse_endpoint(bad)) << bad;
  EXPECT_EQ(http::percent_encoded("a/b c?\n"), "a%2Fb%20c%3F%0A");
}

TEST(Base64, ComesBackAsItWent) {
  for (const std::string bytes : {"", "a", "ab", "abc", "\xff\xfe\xfd\x01"})
    EXPECT_EQ(from_base64(base64(bytes)), bytes);
  EXPECT_EQ(from_base64("YW\r\nJj\n"), "abc");
  for (const char* bad : {"Y", "YW J", "Y=Jj"}) EXPECT_EQ(from_base64(bad), std::nullopt) << bad;
}

TEST(Ownership, OnlyWhatIsDeadOrLongForgottenIsAbandoned) {
  const auto now = std::chrono::system_clock::now();
  const std::string own(box_labels().at(owner_label).as_string());
  EXPECT_FALSE(is_abandoned(own, now - 24h));
  EXPECT_TRUE(is_abandoned(own + "0", now));  // an earlier process with our ID
  EXPECT_FALSE(is_abandoned("elsewhere_1_1", now - 1min));
  EXPECT_TRUE(is_abandoned("elsewhere_1_1", now - 24h));
  EXPECT_EQ(parse_timestamp("2026-01-31T13:00:00.5+01:00"), parse_timestamp("2026-01-31T12:00:00Z"));
  EXPECT_EQ(std::chrono::system_clock::to_time_t(parse_timestamp("1970-01-02T00:00:00Z")), 86400);
}

TEST(Kubeconfig, MistakesAreNamed) {
  const Folder folder;
  const auto read = [&](std::string_view cluster, std::string_view user, std::string context = "") {
    const std::string text =
        str("current-context: a\ncontexts: [{{name: a, context: {{cluster: c, user: u}}}}]\n"
            "clusters: [{{name: c, cluster: {{server: 'https://x', {}}}}}]\n"
            "users: [{{name: u, user: {{{}}}}}]",
            cluster, user);
    return kubernetes::find_cluster(
        {.kubeconfig = folder.write("config", text), .context = std::move(context)});
  };
  EXPECT_EQ(must(read("", "tokenFile: t")).token_file, folder / "t");
  EXPECT_THAT(refusal(read("", "", "b")), HasSubstr("no context 'b'"));
  EXPECT_THAT(refusal(read("certificate-authority-data: '!'", "")), HasSubstr("not base64"));
  EXPECT_THAT(refusal(read("certificate-authority: absent", "")), HasSubstr("absent"));
  EXPECT_THAT(refusal(read("proxy-url: 'http://p'", "")), HasSubstr("proxy-url"));
  EXPECT_THAT(refusal(read("", "as: root")), HasSubstr("as is not supported"));
  EXPECT_THAT(refusal(read("]", "")), HasSubstr("line 3"));
  EXPECT_THAT(refusal(kubernetes::find_cluster({.kubeconfig = folder / "absent"})),
              HasSubstr("No such file"));
}

}  // namespace
}  // namespace stockade::test
