#include "protocol/relay.h"

#include <unistd.h>

namespace stockade {

void Relay::add(FlowId id, std::unique_ptr<Source> source, std::unique_ptr<Sink> sink) {
  flows_.push_back({.id = id, .source = std::move(source), .sink = std::move(sink)});
}

void Relay::drop(FlowId id) {
  flows_.remove_if([id](const Flow& flow) { return flow.id == id; });
}

void Relay::drop_outbound() {
  flows_.remove_if([](const Flow& flow) { return !flow.sink; });
}

void Relay::drop_unfinished() {
  flows_.remove_if([](const Flow& flow) { return !flow.drained; });
}

bool Relay::has(FlowId id) const { return std::ranges::count(flows_, id, &Flow::id) > 0; }

Relay::Flow* Relay::find(FlowId id) {
  const auto found = std::ranges::find(flows_, id, &Flow::id);
  return found == flows_.end() ? nullptr : &*found;
}

bool Relay::can_read(const Flow& flow) const {
  if (!flow.source || flow.drained) return false;
  // The backlog is bounded too, since a peer can grant credit for bytes that it never read.
  return flow.sink ? flow.held.empty() : flow.credit > 0 && link_->backlog() < flow_window;
}

bool Relay::is_backed_up(FlowId id) const {
  const auto flow = std::ranges::find(flows_, id, &Flow::id);
  return flow != flows_.end() && !flow->drained && !can_read(*flow);
}

void Relay::watch(Poll& poll) const {
  for (const Flow& flow : flows_) {
    if (can_read(flow)) {
      poll.watch(flow.source->fd());
      if (flow.source->fd() < 0) poll.wake_now();
    }
    if (!flow.held.empty()) poll.watch(flow.sink->fd(), POLLOUT);
  }
}

Result<void> Relay::read(Flow& flow) {
  const std::span<char> buffer = buffer_.span();
  const Moved moved = TRY(flow.source->read(buffer.first(std::min(flow.credit, buffer.size()))));
  flow.drained = moved.closed;
  moved_ += moved.size;
  if (flow.sink) {
    flow.held.assign(buffer.data(), moved.size);
  } else if (moved.size > 0) {
    flow.credit -= moved.size;
    link_->send(Data{flow.id, {buffer.data(), moved.size}});
  }
  return {};
}

Result<bool> Relay::deliver(Flow& flow) {
  if (!flow.held.empty()) {
    const Moved moved = TRY(flow.sink->write(flow.held));
    if (moved.closed) {
      link_->send(Refuse{flow.id});
      return false;
    }
    flow.held.erase(0, moved.size);
    // Credit goes back in large pieces. The sender has the rest of the window meanwhile.
    if (const size_t owed = flow_window - flow.credit - flow.held.size();
        !flow.source && owed >= largest_chunk) {
      flow.credit += owed;
      link_->send(Credit{flow.id, static_cast<uint32_t>(owed)});
    }
  }
  if (!flow.drained || !flow.held.empty()) return true;
  if (flow.sink) TRY(flow.sink->finish());
  if (flow.source) link_->send(End{flow.id});
  return false;
}

Result<void> Relay::pump(const Poll& poll) {
  for (auto flow = flows_.begin(); flow != flows_.end();) {
    if (can_read(*flow) && (flow->source->fd() < 0 || poll.ready(flow->source->fd()))) TRY(read(*flow));
    flow = TRY(deliver(*flow)) ? std::next(flow) : flows_.erase(flow);
  }
  return {};
}

// A message for a flow that is gone is no fault: it crossed our own End or Refuse.
Result<void> Relay::receive(Message& message) {
  const auto violation = [] {
    return fail(ErrorKind::protocol_violation, "the other side broke the rules of a flow");
  };
  if (const auto* data = std::get_if<Data>(&message)) {
    Flow* flow = find(data->flow);
    if (flow == nullptr) return {};
    if (flow->source || flow->drained || data->bytes.size() > flow->credit) return violation();
    flow->credit -= data->bytes.size();
    flow->held += data->bytes;
    moved_ += data->bytes.size();
  } else if (const auto* credit = std::get_if<Credit>(&message)) {
    Flow* flow = find(credit->flow);
    if (flow == nullptr) return {};
    if (flow->sink || flow->credit + credit->size > flow_window) return violation();
    flow->credit += credit->size;
  } else if (const auto* end = std::get_if<End>(&message)) {
    if (Flow* flow = find(end->flow)) flow->drained = true;
  } else if (const auto* refusal = std::get_if<Refuse>(&message)) {
    drop(refusal->flow);
  } else {
    return fail(ErrorKind::protocol_violation, "the other side spoke out of turn");
  }
  return {};
}

Result<void> join_to_own_streams(Fd socket) {
  Link nobody(Fd(), Link::Peer::hostile);
  Relay relay(nobody);
  Duplex warden = TRY(socket_duplex(std::move(socket)));
  TRY(make_nonblocking(STDOUT_FILENO));
  relay.add(0, fd_source(Fd(STDIN_FILENO)), std::move(warden.sink));
  relay.add(1, std::move(warden.source), fd_sink(Fd(STDOUT_FILENO)));
  while (relay.has(1)) {
    Poll poll;
    relay.watch(poll);
    TRY(poll.wait());
    TRY(relay.pump(poll));
  }
  return {};
}

}  // namespace stockade
