#include "sandbox/warden/init.h"

namespace stockade::sandbox {

void Init::add(std::shared_ptr<Link> owner, Start start, Result<PreparedCommand> command, ExecSetup setup) {
  calls_.begin_command(start.limits.memory);
  commands_.emplace_back(setup_, reaper_, std::move(owner), std::move(start), std::move(command),
                         std::move(setup));
}

Result<void> Init::run_once(Poll& poll) {
  poll.watch(reaper_.fd());
  calls_.watch(poll);
  for (Exec& exec : commands_) exec.watch(poll);
  TRY(poll.wait());

  calls_.answer(poll);
  if (poll.ready(reaper_.fd())) reaper_.collect();
  for (Exec& exec : commands_) exec.advance(poll);
  commands_.remove_if(std::mem_fn(&Exec::finished));
  return {};
}

Result<void> Init::run_until_idle() {
  while (!commands_.empty()) {
    Poll poll;
    TRY(run_once(poll));
  }
  return {};
}

}  // namespace stockade::sandbox
