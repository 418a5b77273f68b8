// The warden's side of a run's channels: the program's pipes, its listeners, and files in and out.
#pragma once

#include "protocol/relay.h"
#include "sandbox/privileged/program/program.h"
#include "sandbox/warden/clocks.h"

namespace stockade::sandbox {

class ExecIo {
 public:
  ExecIo(Link& link, const Start& start) : link_(&link), start_(&start), relay_(link) {}

  Result<void> open(PreparedCommand& command);  // takes its ends and listeners
  Result<void> begin_copy_in(Bytes budget);
  bool copying_in() const;  // the files for the workspace, or those that are inputs

  // With every process gone: input is dropped, and output is drained to its end.
  void close_program_side();
  Result<void> begin_copy_out(Words& not_copied);

  void watch(Poll& poll);
  Result<void> pump(const Poll& poll);
  Result<void> receive(Message& message) { return relay_.receive(message); }
  void drop_all() { relay_.drop_all(); }
  bool idle() const { return relay_.empty(); }

  bool output_cut() const { return state_.cut; }
  Traffic traffic() const { return {relay_.moved(), output_stalls_}; }

 private:
  // What the program's outputs have in common.
  struct OutputState {
    bool cut = false;
    bool writers_gone = false;
  };
  class Output;

  void add_stream(const Stream& stream, FlowId flow, StreamEnd end);
  Result<void> accept(uint32_t listener);

  Link* link_;
  const Start* start_;
  OutputState state_;
  std::list<Bytes> output_left_{start_->limits.output};  // the first is shared by standard output and error
  std::vector<Fd> listeners_;
  std::vector<FlowId> inputs_;
  std::vector<FlowId> outputs_;
  uint64_t output_stalls_ = 0;
  std::vector<FlowId> needed_first_{files_in_flow};
  std::vector<FlowId> connections_;
  FlowId next_flow_ = first_stream_flow;
  Relay relay_;
};

}  // namespace stockade::sandbox
