// The boxes of one trial: what they have in common, and how one is run.
#pragma once

#include "box/channels.h"
#include "policy/outcome.h"
#include "protocol/packer.h"
#include "protocol/unpacker.h"
#include "proxy/network_log.h"
#include "jobs/trial/setup.h"

namespace stockade {

// One command in a box of its own.
struct Booking {
  std::string step;  // for the network's log
  Policy policy;
  std::vector<HostPort> hosts;
  Words command;
  Limits limits;
  std::unique_ptr<Packer> inputs;
  Channels channels;

  // Copies a folder of the host to a place in scratch, before the start.
  void bring(const std::string& folder, std::string_view place);
  Packer& files();

  // After the end, copies a place to a folder of the host, which is made now and is never replaced by a link.
  Result<void> take(std::string_view place, const std::string& folder);

  std::unique_ptr<Packer> files_in;
  std::vector<Unpacker::Destination> landings;
};

struct Visited {
  Outcome outcome;
  bool taken_whole = false;
  bool denied = false;       // a connection, by the proxy
  bool unreachable = false;  // an allowed host
};

// May be shared between threads.
class TrialBoxes {
 public:
  // All must outlive it. `secrets` are real paths that no box may see.
  TrialBoxes(Context context, const Options& options, const Task& task, const Words& secrets, NetworkLog& network);

  // With the operator's system and read-only mounts, and the grant's variables and hosts.
  Booking book(std::string step, Role role, const Grant& grant) const;

  // For a command of our own, which needs no network and no mount.
  Booking book_housekeeping(Words command) const;

  // The operator's limits of time and output are for the agent alone.
  Limits agents_limits() const;

  // Whatever goes wrong is in the outcome. The box is gone when this returns.
  Visited run(Booking booking, int cancel_fd) const;
  Visited run(Booking booking) const { return run(std::move(booking), context_.cancel_fd); }

  int cancel_fd() const { return context_.cancel_fd; }

  // For a judge's boxes.
  Context context_for(Role role) const;

  // Outside the workspace, what every box has and no agent can write to.
  Words system_places() const;

 private:
  StatedLimits stated_limits() const;

  Context context_;
  const Options* options_;
  const Task* task_;
  NetworkLog* network_;
};

}  // namespace stockade
