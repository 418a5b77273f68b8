#include "sandbox/helpers/helpers.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "protocol/encode.h"

namespace stockade::sandbox {
namespace {

Result<void> run_plain_helper(Helper helper, const Words& arguments) {
  const auto answer = [](const auto& value) { return write_all(STDOUT_FILENO, encoded(value)); };
  const auto number = [&](size_t index) { return to_number(arguments.at(index)).value_or(0); };
  switch (helper) {
    case Helper::describe: return answer(TRY(describe_box()));
    case Helper::repositories: return answer(TRY(find_repositories(arguments.at(0))));
    case Helper::suspend: return answer(TRY(suspend(arguments.at(0) == "own")));
    case Helper::resume: return sys(kill(-1, SIGCONT), "let the box's processes go on");
    case Helper::connect:
      return join_to_port(
          {static_cast<uint16_t>(number(0)), static_cast<uint32_t>(number(1)), number(2) != 0});
    default: return compare_with_layer();
  }
}

}  // namespace

Result<int> run_helper(Helper helper, const Words& arguments) {
  prctl(PR_SET_DUMPABLE, 0);  // which keeps the box's other programs from its descriptors
  if (helper == Helper::watch) return watch_rewards(arguments);
  TRY(run_plain_helper(helper, arguments));
  return 0;
}

}  // namespace stockade::sandbox
