#include "frontends/server/server.h"

#include "formats/encoding.h"
#include "embedded/frontends_server.h"
#include "formats/exact_json.h"
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "runner/box_pool.h"
#include "frontends/server/metrics.h"
#include "frontends/server/job_queue.h"

namespace stockade {
namespace {

using http::Incoming;
using http::Outgoing;

constexpr Duration longest_idle_box = 15s;
constexpr Duration longest_last_write = 2s;  // for the last answers, after a second signal
constexpr size_t longest_error = 4_KiB;      // a message may quote the request
constexpr unsigned client_left = 499;        // as nginx logs it
constexpr auto pages = names("/healthz", "/readyz", "/metrics", "/openapi.json");

constexpr std::array routes{&run_route, &judge_route, &languages_route, &fusion_route};

const Route* route_at(std::string_view path) {
  for (const Route* route : routes) {
    if (route->path == path) return route;
  }
  return nullptr;
}

unsigned usual_code(const Error& error) {
  if (error.kind == ErrorKind::unauthorized) return 401;
  if (error.kind == ErrorKind::checker_failed) return 422;
  return error.blame() == Blame::request ? 400 : 503;
}

Error stopping() { return {ErrorKind::host_busy, "the server is stopping", "Try again, or try another."}; }

// A reply that is ready to send, and what to record of it.
struct Wrapped {
  Outgoing outgoing;
  RequestRecord record;
};

Wrapped wrap(const Route* route, Finished finished, std::optional<unsigned> code = std::nullopt) {
  Outgoing outgoing;
  if (finished.written) {
    std::tie(outgoing.body, outgoing.file) = std::move(*finished.written).release();
  } else {
    outgoing.body = to_line(finished.document);
  }
  if (const std::optional<Error>& error = finished.error) {
    outgoing.status = code.value_or(usual_code(*error));
    if (route != nullptr && route->code_for != nullptr)
      outgoing.status = route->code_for(*error, outgoing.status);
    if (error->retryable()) outgoing.headers["Retry-After"] = "1";
    if (outgoing.status == 401) outgoing.headers["WWW-Authenticate"] = "Bearer, Basic realm=\"stockade\"";
  }
  RequestRecord record{route != nullptr ? route->path : "other", outgoing.status, finished.status, finished.blame,
              std::move(finished.error)};
  return {std::move(outgoing), std::move(record)};
}

Wrapped wrap_refusal(const Route* route, Error error, std::optional<unsigned> code = std::nullopt) {
  error.message = error.message.substr(0, longest_error);
  return wrap(route, route != nullptr ? route->refusal(error) : plain_refusal(error), code);
}

Result<std::unique_ptr<Job>> read_job(const Route& route, std::string body, const ServerSettings& settings) {
  if (route.method == "GET") return route.read({}, settings.ceilings);
  const size_t most_values = settings.memory.most_json_values;
  body = decode_text(body);
  auto document = parse_exact(body, most_values);
  if (!document) document = parse_exact(body = fix_python_json(body, NonNumbers::kept), most_values);
  body = std::string();
  return route.read(TRY(std::move(document)), settings.ceilings);
}

// A request is parsed by a reader's thread, and run by a worker's. All else happens on the acceptor's.
class Desk : public http::Application {
 public:
  Desk(http::Acceptor& acceptor, ServerSettings settings)
      : acceptor_(&acceptor),
        settings_(std::move(settings)),
        workers_({settings_.jobs, settings_.memory.for_running, memory_for_boxes()}) {}

  Result<void> open() {
    records_.declare("other");
    for (const Route* route : routes) records_.declare(route->path);
    TRY(small_reader_.start());
    TRY(large_reader_.start());
    return workers_.start();
  }

  std::optional<Outgoing> screen(const Incoming& head) override {
    const bool is_probe = head.path == "/healthz" || head.path == "/readyz";
    if (const auto allowed = is_probe ? Result<void>() : check_access(settings_.access, head); !allowed)
      return refuse(head, allowed.error().kind == ErrorKind::unauthorized ? 401 : 403, allowed.error());
    const Route* route = route_at(head.path);
    if (route == nullptr && std::ranges::count(pages, head.path) == 0)
      return refuse(head, 404, {ErrorKind::invalid_request, "there is no such route", "See /openapi.json."});
    const std::string_view method = route != nullptr ? route->method : "GET";
    if (head.method == method || (head.method == "HEAD" && method == "GET")) return std::nullopt;
    Outgoing refusal = refuse(head, 405, {ErrorKind::invalid_request, str("this route takes {}", method)});
    refusal.headers["Allow"] = method;
    return refusal;
  }

  Outgoing refuse(const Incoming& head, unsigned status, const Error& error) override {
    Wrapped wrapped = wrap_refusal(route_at(head.path), error, status);
    records_.add(wrapped.record);
    return std::move(wrapped.outgoing);
  }

  void serve(std::shared_ptr<http::Exchange> exchange) override {
    Incoming& request = exchange->request;
    const Route* route = route_at(request.path);
    if (route == nullptr) return exchange->answer(page(request.path));
    if (draining_) return exchange->answer(refuse(request, 503, stopping()));
    // A client with a deadline cannot come back later, so it waits even beyond the queue.
    if (route != &fusion_route &&
        tickets_.size() >= settings_.jobs + workers_.load().asleep + settings_.queue)
      return exchange->answer(
          refuse(request, 429, {ErrorKind::host_busy, "the queue is full", "Try again."}));

    const uint64_t number = ++last_number_;
    Workers& reader = request.body.size() > LargeJsonLock::largest_unlocked ? large_reader_ : small_reader_;
    reader.add(number, {[this, number, route, body = std::move(request.body)](int, const auto&) mutable {
                 read(number, *route, std::move(body));
               }});
    exchange->on_leave = [this, number] { drop(number, {ErrorKind::cancelled, "the client left"}); };
    tickets_[number] = {std::move(exchange), route};
  }

  Plan tick() override {
    if (settings_.take_signal()) {
      log_event(draining_ ? "cancelling" : "draining", {{"requests", tickets_.size()}});
      if (std::exchange(draining_, true)) cancel_all();
    }
    for (auto next = tickets_.begin(); next != tickets_.end();) {
      const auto& [number, ticket] = *next++;
      if (Clock::now() < ticket.deadline || !workers_.withdraw(number)) continue;
      finish(number, wrap_refusal(ticket.route, {ErrorKind::host_busy, "no worker came free in time"}));
    }
    const Duration longest = settings_.ceilings.longest_job;
    for (const uint64_t number : workers_.running_since_before(Clock::now() - longest)) {
      drop(number,
           {ErrorKind::invalid_request,
            str("the request has run for {}, which is the ceiling on a whole request", format_time(longest)),
            "Send fewer cases at a time, or start the server with a higher --max-time."});
    }
    workers_.pause(acceptor_->is_backed_up());
    workers_.retire_spare();
    if (settings_.context.pool != nullptr) settings_.context.pool->close_those_idle_for(longest_idle_box);
    if (!draining_ || !tickets_.empty()) return Plan::go_on;
    return Clock::now() < stop_by_ ? Plan::stop_when_written : Plan::stop;
  }

 private:
  struct Ticket {
    std::shared_ptr<http::Exchange> exchange;
    const Route* route = nullptr;
    Clock::time_point deadline = Clock::time_point::max();  // for its start
    std::optional<Error> dropped_for;
    Clock::time_point arrival = Clock::now();
  };

  // On a reader's thread.
  void read(uint64_t number, const Route& route, std::string body) {
    const LargeJsonLock lock(body.size());
    auto job = read_job(route, std::move(body), settings_);
    if (!job) return post_finish(number, wrap_refusal(&route, std::move(job.error())));
    acceptor_->post(std::bind_front(&Desk::enqueue, this, number, std::shared_ptr(std::move(*job))));
  }

  void enqueue(uint64_t number, const std::shared_ptr<Job>& job) {
    Ticket& ticket = tickets_.at(number);
    if (ticket.dropped_for) return finish(number, {});
    const Needs needs = job->needs();
    if (!ticket.exchange->hold(needs.while_waiting + 32_KiB)) {
      return finish(number, wrap_refusal(ticket.route,
                                         {ErrorKind::host_busy, "the server holds too many requests"}, 429));
    }
    if (const auto patience = job->patience()) ticket.deadline = ticket.arrival + *patience;
    workers_.add(number, {std::bind_front(&Desk::work, this, number, ticket.route, job, ticket.arrival),
                          needs.while_running, needs.boxes});
  }

  Outgoing page(std::string_view path) const {
    if (path == "/openapi.json") return {.body = std::string(embedded::openapi_json)};
    if (path == "/readyz" && draining_) return wrap_refusal(nullptr, stopping()).outgoing;
    if (path != "/metrics") return {.body = "{\"status\": \"ok\"}\n"};
    const Workers::Load load = workers_.load();
    return {.body = records_.metrics({settings_.jobs, load.running, load.asleep, load.waiting}),
            .headers = {{"Content-Type", "text/plain; version=0.0.4"}}};
  }

  // On a worker's thread.
  void work(uint64_t number, const Route* route, const std::shared_ptr<Job>& job, Clock::time_point arrival,
            int cancel_fd, std::function<void(const RunProgress&)> on_progress) {
    const auto start = Clock::now();
    Context context = settings_.context;
    context.cancel_fd = cancel_fd;
    context.on_progress = std::move(on_progress);
    context.largest_json = std::max(settings_.memory.http.largest_body, 32_MiB);
    context.most_json_values = settings_.memory.most_json_values;
    auto finished = job->run(context);
    Wrapped wrapped = finished ? wrap(route, std::move(*finished)) : wrap_refusal(route, finished.error());
    wrapped.record.worked = Clock::now() - start;
    wrapped.record.waited = start - arrival;
    post_finish(number, std::move(wrapped));
  }

  void post_finish(uint64_t number, Wrapped wrapped) {
    acceptor_->post([this, number, done = std::make_shared<Wrapped>(std::move(wrapped))] {
      finish(number, std::move(*done));
    });
  }

  void drop(uint64_t number, const Error& why) {
    const auto ticket = tickets_.find(number);
    if (ticket == tickets_.end()) return;
    ticket->second.dropped_for = why;
    if (workers_.withdraw(number) || large_reader_.withdraw(number)) return finish(number, {});
    workers_.interrupt(number);
  }

  void cancel_all() {
    for (auto next = tickets_.begin(); next != tickets_.end();) drop(next++->first, stopping());
    signal_event(settings_.abort_event);
    stop_by_ = std::min(stop_by_, Clock::now() + longest_last_write);
  }

  void finish(uint64_t number, Wrapped wrapped) {
    const Ticket ticket = std::move(tickets_.extract(number).mapped());
    const Duration worked = wrapped.record.worked;
    if (const std::optional<Error>& why = ticket.dropped_for) {
      const bool has_left = why->kind == ErrorKind::cancelled;
      wrapped = wrap_refusal(ticket.route, *why, has_left ? client_left : usual_code(*why));
      if (has_left) wrapped.record.status = name(Status::cancelled);
    }
    wrapped.record.worked = worked;
    if (wrapped.record.waited == 0s) wrapped.record.waited = Clock::now() - ticket.arrival - worked;
    records_.add(wrapped.record);
    ticket.exchange->answer(std::move(wrapped.outgoing));
    if (acceptor_->is_backed_up()) workers_.pause(true);
  }

  http::Acceptor* acceptor_;
  ServerSettings settings_;
  std::map<uint64_t, Ticket> tickets_;  // being read, waiting or running
  uint64_t last_number_ = 0;
  bool draining_ = false;
  Clock::time_point stop_by_ = Clock::time_point::max();
  Metrics records_;

  // Last, so that they end first. With two readers, a small request never waits for a large one.
  Workers small_reader_{Workers::Capacity()};
  Workers large_reader_{Workers::Capacity()};
  Workers workers_;
};

}  // namespace

Finished plain_refusal(Error error) {
  const Blame blame = error.blame();
  return {{{"blame", name(blame)}, {"retryable", error.retryable()}, {"error", to_json(error)}},
          name(blame == Blame::request ? Status::rejected : Status::sandbox_error),
          blame,
          std::move(error)};
}

Result<void> run_server(http::Acceptor& acceptor, ServerSettings settings) {
  const boost::json::object facts{{"url", json_text(acceptor.url())},
                                  {"backend", settings.context.backend->name()},
                                  {"jobs", settings.jobs},
                                  {"queue", settings.queue}};
  Desk desk(acceptor, std::move(settings));
  TRY(desk.open());
  log_event("listening", facts);
  acceptor.run(desk);
  log_event("stopped");
  return {};
}

}  // namespace stockade
