// What a kubelet reports of faults that the lab cannot cause.
#include "backends/kubernetes/pod_status.h"

#include "support/boxes.h"

namespace stockade::test {
namespace {

std::string_view kind_for(const std::string& status) {
  const auto error = kubernetes::why_it_cannot_start(json_in(str(R"({{"status": {}}})", status)));
  return error ? name(error->kind) : "wait";
}

std::string_view kind_for_waiting(std::string_view reason, std::string_view message) {
  const std::string waiting = str(R"({{"reason": "{}", "message": "{}"}})", reason, message);
  return kind_for(str(R"({{"containerStatuses": [{{"state": {{"waiting": {}}}}}]}})", waiting));
}

TEST(PodStatus, NodeThatTurnsAPodAwayIsAPassingFault) {
  EXPECT_EQ(kind_for(R"({"phase": "Failed", "reason": "NodeShutdown"})"), "evicted");
  EXPECT_EQ(kind_for(R"({"phase": "Failed", "reason": "NodeAffinity"})"), "unschedulable");
  EXPECT_EQ(kind_for(R"({"phase": "Failed", "reason": "SysctlForbidden"})"), "runtime_failed");
}

TEST(PodStatus, FailedPullIsAMissingImageOnlyWithNoOtherCause) {
  EXPECT_EQ(kind_for_waiting("ErrImagePull", "not found"), "image_missing");
  EXPECT_EQ(kind_for_waiting("ErrImagePull", "net/http: TLS handshake timeout"), "host_busy");
  EXPECT_EQ(kind_for_waiting("ErrImagePull", "write: no space left on device"), "host_out_of_disk");
}

TEST(PodStatus, SlowRuntimeIsAwaited) {
  EXPECT_EQ(kind_for_waiting("CreateContainerError", "context deadline exceeded"), "wait");
  EXPECT_EQ(kind_for_waiting("CreateContainerError", "no command specified"), "runtime_failed");
}

}  // namespace
}  // namespace stockade::test
