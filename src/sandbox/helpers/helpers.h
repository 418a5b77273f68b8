// The programs of protocol/helpers.h. They run in a box, with no more rights than any other program there.
#pragma once

#include "protocol/helpers.h"

namespace stockade::sandbox {

// Returns the exit code.
Result<int> run_helper(Helper helper, const Words& arguments);

Result<BoxDescription> describe_box();
Result<Repositories> find_repositories(const std::string& folder);

// With `only_own`, the box has the host's network, where most ports are other people's.
Result<Ports> suspend(bool only_own);
Result<void> join_to_port(const Port& port);

// Kills every other process that it may, and waits until they are gone.
Result<void> kill_others();

Result<void> compare_with_layer();
Result<int> watch_rewards(const Words& command);

}  // namespace stockade::sandbox
