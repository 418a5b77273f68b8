#include "runner/run.h"

#include "protocol/encode.h"
#include "proxy/proxy.h"

namespace stockade {

BoxPool::Lease open_box(const Context& context, BoxSpec spec, Inputs inputs) {
  const auto open = [&] {
    return std::make_unique<Box>(*context.backend, std::move(spec), std::move(inputs.archive));
  };
  if (context.pool == nullptr || (inputs.archive && inputs.key.empty()))
    return BoxPool::Lease(open().release());
  return context.pool->take(encoded(spec, inputs.key), open);
}

RunResult run_in_box(const Context& context, RunSpec spec) {
  std::optional<Proxy> proxy;
  if (!spec.allowed_hosts.empty()) {
    proxy.emplace(std::move(spec.allowed_hosts), *spec.network_log, std::move(spec.step));
    proxy->prepare(spec.box);
    proxy->attach(spec.channels);
  }
  const BoxPool::Lease box = open_box(context, std::move(spec.box), std::move(spec.inputs));
  RunResult result{
      box->run(std::move(spec.command), spec.limits, std::move(spec.channels), context.cancel_fd)};

  if (proxy) {
    proxy->stop();
    result.denied = proxy->denied_any();
    result.unreachable = proxy->failed_to_reach_any();
  }
  if (!box->spec().lifetime.serves_one_command()) return result;
  auto closed = spec.owner_exits ? box->leave() : box->close();
  if (!closed && !result.outcome.error) result.outcome.fail_with(std::move(closed.error()));
  return result;
}

}  // namespace stockade
