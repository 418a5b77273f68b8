// The processes of one run in a Landlock box.
#pragma once

#include "sandbox/landlock/broker.h"
#include "sandbox/warden/processes.h"

namespace stockade::sandbox::landlock {

// Each must outlive the run.
struct BoxParts {
  Tracer* tracer;
  const Broker* broker;
  FileTree* files;
  Link* fork_server;
  Link* child;  // to the fork server's child that will be the program
};

std::unique_ptr<Processes> traced_processes(const BoxParts& box, std::vector<ProgramFd> fds);

}  // namespace stockade::sandbox::landlock
