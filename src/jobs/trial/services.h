// The servers that an agent has left listening, as the tests reach them.
//
// The agent's box stays up, with no way out. The tests' box listens on the same ports, and each connection is
// carried across. So the two share no namespace, and a server learns only what the tests send to it.
#pragma once

#include "box/service.h"
#include "protocol/helpers.h"
#include "runner/attached_command.h"

namespace stockade::trial {

class Services : Immovable {
 public:
  Services(std::unique_ptr<Box> box, Limits limits) : box_(std::move(box)), limits_(limits) {}

  // Runs a helper there, as root if the box has one.
  Outcome run(Words command, Channels channels, int cancel_fd);

  void offer(Ports ports) { ports_ = std::move(ports); }

  void attach(const BoxSpec& tests, bool has_proxy, Channels& channels);
  void disconnect() { service_.stop(); }

  // No process of the box is left when this returns.
  Result<void> close();

 private:
  Result<void> carry(const Port& port, const Peer& client);

  std::mutex mutex_;
  std::unique_ptr<Box> box_;
  Limits limits_;
  Ports ports_;
  Service service_;  // last, since its threads use the rest
};

}  // namespace stockade::trial
