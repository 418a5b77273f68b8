// The flows of one run, on either side of its link.
#pragma once

#include <list>

#include "protocol/endpoint.h"
#include "protocol/link.h"

namespace stockade {

class Relay {
 public:
  explicit Relay(Link& link) : link_(&link) {}

  // A null end is the peer's. With both ends here, the peer hears only how the flow closed.
  void add(FlowId id, std::unique_ptr<Source> source, std::unique_ptr<Sink> sink);

  // These cut flows off without telling the peer.
  void drop(FlowId id);
  void drop_outbound();
  void drop_unfinished();  // all but those that only have bytes left to deliver
  void drop_all() { flows_.clear(); }

  bool has(FlowId id) const;
  bool is_backed_up(FlowId id) const;  // it waits for its receiver to take what was sent
  bool empty() const { return flows_.empty(); }
  Bytes moved() const { return moved_; }  // by all flows so far

  // The two halves of a round of polling.
  void watch(Poll& poll) const;
  Result<void> pump(const Poll& poll);

  // Takes a Data, Credit, End or Refuse. Anything else is a violation of the protocol.
  Result<void> receive(Message& message);

 private:
  struct Flow {
    FlowId id = 0;
    std::unique_ptr<Source> source;
    std::unique_ptr<Sink> sink;
    std::string held;  // taken from the source or the peer, and not yet by the sink
    size_t credit = flow_window;
    bool drained = false;  // nothing more will be added to `held`
  };

  bool can_read(const Flow& flow) const;
  Result<void> read(Flow& flow);
  Result<bool> deliver(Flow& flow);  // false once the flow is over
  Flow* find(FlowId id);

  Link* link_;
  ChunkBuffer buffer_;
  std::list<Flow> flows_;
  Bytes moved_ = 0;
};

// Passes standard input to `socket`, and what comes from it to standard output, until that ends.
Result<void> join_to_own_streams(Fd socket);

}  // namespace stockade
