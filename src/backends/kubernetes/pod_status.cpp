#include "backends/kubernetes/pod_status.h"

#include "backends/kubernetes/manifest.h"

namespace stockade::kubernetes {
namespace {

const Json& entry_of(const Json& pod, std::string_view list, std::string_view key, std::string_view value) {
  static const Json nothing;
  for (const Json& each : items_of(pod, list)) {
    if (text_of(each, key) == value) return each;
  }
  return nothing;
}

const Json& state_of(const Json& pod, std::string_view container) {
  return part_of(entry_of(pod, "/status/containerStatuses", "/name", container), "/state");
}

const Json& condition_of(const Json& pod, std::string_view type) {
  return entry_of(pod, "/status/conditions", "/type", type);
}

std::string reason_and_message(const Json& status) {
  const std::string message = text_of(status, "/message");
  return text_of(status, "/reason") + (message.empty() ? "" : ": " + std::string(trim(message)));
}

// By the kubelet, the scheduler, a drain or a user.
std::optional<Error> why_taken_away(const Json& pod) {
  const Json& disruption = condition_of(pod, "DisruptionTarget");
  const std::string reason = text_of(pod, "/status/reason");
  const bool by_kubelet = reason == "Evicted" || reason == "NodeShutdown";
  if (by_kubelet || text_of(disruption, "/status") == "True") {
    return Error{ErrorKind::evicted,
                 str("the Pod was evicted ({})",
                     reason_and_message(by_kubelet ? part_of(pod, "/status") : disruption))};
  }
  if (!part_of(pod, "/metadata/deletionTimestamp").is_null()) return pod_removed();
  return std::nullopt;
}

std::optional<Error> why_container_cannot_start(const Json& status) {
  const Json& waiting = part_of(status, "/state/waiting");
  const std::string reason = text_of(waiting, "/reason");
  const std::string words = reason_and_message(waiting);
  const auto says = [&](std::string_view sign) { return mentions(words, sign); };
  if (std::ranges::any_of(names("RegistryUnavailable", "Too Many Requests", "Service Unavailable",
                                "Bad Gateway", "Gateway Timeout", "i/o timeout", "handshake timeout",
                                "connection reset", "pull QPS exceeded"),
                          says))
    return Error{ErrorKind::host_busy, str("the node cannot pull an image just now ({})", words)};
  if (says("no space left")) return start_failure(words);
  if (says("context deadline exceeded") || says("failed to reserve container name"))
    return std::nullopt;  // the kubelet tries again
  if (mentions(reason, "Image")) {
    return Error{ErrorKind::image_missing,
                 str("the node cannot get the image {} ({})", text_of(status, "/image"), words),
                 "Check the name, and that the nodes can pull it."};
  }
  if (reason.ends_with("Error")) return start_failure(words);
  const Json& ended = part_of(status, "/state/terminated");
  if (!ended.is_null() && part_of(ended, "/exitCode") != 0) return start_failure(reason_and_message(ended));
  return std::nullopt;
}

bool has_ended(const Json& pod) {
  const std::string phase = text_of(pod, "/status/phase");
  return phase == "Failed" || phase == "Succeeded";
}

}  // namespace

Error pod_removed() { return {ErrorKind::box_removed, "the Pod was deleted"}; }

bool is_running(const Json& pod) {
  return !part_of(state_of(pod, box_container), "/running").is_null() &&
         !part_of(state_of(pod, relay_container), "/running").is_null();
}

std::optional<std::string> why_unscheduled(const Json& pod) {
  if (!text_of(pod, "/spec/nodeName").empty()) return std::nullopt;
  const std::string message = text_of(condition_of(pod, "PodScheduled"), "/message");
  return message.empty() ? "the scheduler has not answered" : message;
}

std::optional<Error> why_it_cannot_start(const Json& pod) {
  if (auto error = why_taken_away(pod)) return error;
  const std::string words = reason_and_message(part_of(pod, "/status"));
  const auto refusals = names("OutOf", "NodeAffinity", "TaintToleration", "UnexpectedAdmissionError");
  if (has_ended(pod) && std::ranges::any_of(refusals, [&](auto each) { return words.starts_with(each); }))
    return Error{ErrorKind::unschedulable, str("the node did not take the Pod ({})", words)};
  for (const char* list : {"/status/initContainerStatuses", "/status/containerStatuses"}) {
    for (const Json& status : items_of(pod, list)) {
      if (auto error = why_container_cannot_start(status)) return error;
    }
  }
  return has_ended(pod) ? std::optional(start_failure("the Pod ended " + words)) : std::nullopt;
}

// The kubelet names an eviction only once every container has stopped, so a dead warden alone is not enough.
std::optional<Evidence> what_ended(const Json& pod) {
  const Json& box = part_of(state_of(pod, box_container), "/terminated");
  if (text_of(box, "/reason") == "OOMKilled") return Evidence{.memory = Shortage::box};
  if (mentions(text_of(pod, "/status/message"), str("EmptyDir volume \"{}\" exceeds", scratch_volume)))
    return Evidence{.stopped_for = Limit::disk, .disk = Shortage::box};
  if (!has_ended(pod) && part_of(pod, "/metadata/deletionTimestamp").is_null()) return std::nullopt;
  if (auto error = why_taken_away(pod)) return Evidence{.fault = std::move(error)};
  const Json& cause = text_of(pod, "/status/reason").empty() ? box : part_of(pod, "/status");
  return Evidence{.fault =
                      Error{ErrorKind::box_lost, str("the Pod ended early ({})", reason_and_message(cause))}};
}

}  // namespace stockade::kubernetes
