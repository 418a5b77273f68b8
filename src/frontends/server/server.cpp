#include "frontends/server/server.h"

#include "embedded/frontends_server.h"
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "frontends/server/job_queue.h"
#include "frontends/server/response.h"

namespace stockade::server {
namespace {

using http::Incoming;
using http::Outgoing;

constexpr Duration longest_idle_box = 15s;
constexpr Duration longest_last_write = 2s;  // for the last answers, after a second signal
constexpr size_t store_workers = 4;
constexpr unsigned client_left = 499;  // as nginx logs it

Error stopping() { return {ErrorKind::host_busy, "the server is stopping", "Try again, or try another."}; }

bool is_about_boxes(const Route* route) {
  return route->path.starts_with("/v1/boxes") || route->path.starts_with("/v1/snapshots");
}

// Such a request frees what others may be waiting for, so no load keeps it out or holds it up.
bool is_removal(const Route* route) { return route->method == "DELETE" && is_about_boxes(route); }

Result<Job> read_job(QueuedRequest& request, const Settings& settings) {
  const RouteMatch& match = request.match;
  std::string body = std::move(request.body);
  const Route& route = *match.route;
  if (route.method != "POST" || route.family != Route::Family::plain ||
      (body.empty() && is_about_boxes(&route)))
    return route.read(
        {nullptr, match.parameters, request.client, std::move(body), std::move(request.headers)},
        settings.ceilings);
  Json document = TRY(parse_body(std::move(body), settings.memory.most_json_values));
  return route.read({std::move(document), match.parameters, request.client}, settings.ceilings);
}

// Stands for the store's queue in the log and the metrics.
constexpr Route queue_route{"", "queue", read_judge};

// A request is parsed by a reader's thread, and run by a worker's. All else happens on the acceptor's.
class Dispatcher : public http::Application {
 public:
  Dispatcher(http::Acceptor& acceptor, Settings settings)
      : acceptor_(&acceptor),
        settings_(std::move(settings)),
        queue_({settings_.jobs, settings_.memory.for_running, memory_for_boxes()},
               std::bind_front(&Dispatcher::work, this)),
        box_queue_({.own_memory = settings_.memory.for_running}, std::bind_front(&Dispatcher::work, this)),
        removal_queue_({.own_memory = settings_.memory.for_running},
                       std::bind_front(&Dispatcher::work, this)),
        store_queue_({store_workers, settings_.memory.for_running},
                     std::bind_front(&Dispatcher::work, this)) {
    for (const std::span<const Route> more : {box_routes(), submission_routes(), settings_.more_routes})
      std::ranges::copy(more, std::back_inserter(routes_));
  }

  ~Dispatcher() override {
    if (consumer_ != nullptr) consumer_->stop();
  }

  Result<void> open() {
    metrics_.declare("other");
    for (const Route& route : routes_) {
      if (route.read != nullptr) metrics_.declare(route.path);
    }
    TRY(small_reader_.start());
    TRY(large_reader_.start());
    TRY(box_queue_.start());
    TRY(removal_queue_.start());
    TRY(store_queue_.start());
    TRY(queue_.start());
    if (consumer_ == nullptr) return {};
    metrics_.declare(queue_route.path);
    const auto log_error = [](const Error& error) {
      log_event("store_failed", {{"error", name(error.kind)}, {"message", json_text(error.message)}});
    };
    return consumer_->start({[this] { return settings_.jobs + queue_.load().asleep; },
                             std::bind_front(&Dispatcher::take_claim, this), log_error});
  }

  std::optional<Outgoing> screen(const Incoming& head) override {
    const bool is_probe = head.path == "/healthz" || head.path == "/readyz";
    const auto [route, parameters, other_methods] = route_of(head);
    if (auto answer = answer_preflight(settings_.access, head, route)) return answer;
    if (const auto allowed = is_probe ? Result<void>() : check_access(settings_.access, head, route);
        !allowed)
      return refuse(head, allowed.error().kind == ErrorKind::unauthorized ? 401 : 403, allowed.error());
    if (route == nullptr)
      return refuse(head, 404, {ErrorKind::invalid_request, "there is no such route", "See /openapi.json."});
    if (other_methods.empty()) return std::nullopt;
    const std::string methods = join(other_methods, ", ");
    Outgoing refusal = refuse(head, 405, {ErrorKind::invalid_request, str("this route takes {}", methods)});
    refusal.headers["Allow"] = methods;
    return refusal;
  }

  Outgoing refuse(const Incoming& head, unsigned status, const Error& error) override {
    const Route* route = route_of(head).route;
    Response response = refusal_for(route, error, status);
    response.outgoing.headers.merge(cors_headers(settings_.access, head, route));
    metrics_.add(response.record);
    return std::move(response.outgoing);
  }

  void serve(std::shared_ptr<http::Exchange> exchange) override {
    Incoming& request = exchange->request;
    RouteMatch match = route_of(request);
    const Route* route = match.route;
    if (route->read == nullptr) return exchange->answer(page(request.path));
    if (draining_) return exchange->answer(refuse(request, 503, stopping()));
    if (!route->waits_beyond_queue && !is_removal(route) &&
        waiters_.size() >= settings_.jobs + queue_.load().asleep + box_queue_.load().asleep + settings_.queue)
      return exchange->answer(
          refuse(request, 429, {ErrorKind::host_busy, "the queue is full", "Try again."}));

    const uint64_t number = ++last_number_;
    JobQueue& reader = request.body.size() > LargeJsonLock::largest_unlocked ? large_reader_ : small_reader_;
    add_query(match.parameters, request.query);
    Client client;
    if (is_about_boxes(route) && settings_.access.tokens.empty()) {
      client.user = exchange->peer_user();
      client.is_stranger = !client.user;
    }
    reader.add({number, std::move(match), std::move(request.body), client, request.headers});
    exchange->on_leave = [this, number] { drop(number, {ErrorKind::cancelled, "the client left"}); };
    waiters_[number] = {std::move(exchange), route};
  }

  Plan tick() override {
    if (settings_.take_signal()) {
      log_event(draining_ ? "cancelling" : "draining", {{"requests", waiters_.size()}});
      if (consumer_ != nullptr) consumer_->drain();
      if (std::exchange(draining_, true)) cancel_all();
    }
    for (auto next = waiters_.begin(); next != waiters_.end();) {
      const auto& [number, waiter] = *next++;
      if (Clock::now() < waiter.deadline || !queue_.withdraw(number)) continue;
      finish(number, refusal_for(waiter.route, {ErrorKind::host_busy, "no worker came free in time"}));
    }
    for (const uint64_t number : queue_.running_since_before(Clock::now() - settings_.ceilings.longest_job))
      drop(number, settings_.ceilings.too_long());
    for (JobQueue* queue : {&queue_, &box_queue_, &store_queue_}) {
      queue->pause(acceptor_->is_backed_up());
      queue->retire_spare();
    }
    removal_queue_.retire_spare();
    if (settings_.context.pool != nullptr) settings_.context.pool->close_those_idle_for(longest_idle_box);
    if (!draining_ || !waiters_.empty()) return Plan::go_on;
    return Clock::now() < stop_by_ ? Plan::stop_when_written : Plan::stop;
  }

 private:
  // A client that waits for the answer to its request. A claimed submission has one too, with no exchange.
  struct Waiter {
    std::shared_ptr<http::Exchange> exchange;
    const Route* route = nullptr;
    Clock::time_point deadline = Clock::time_point::max();  // for its start
    std::optional<Error> dropped_for;
    Clock::time_point arrival = Clock::now();
  };

  RouteMatch route_of(const Incoming& head) const { return find_route(routes_, head.method, head.path); }

  // On a reader's thread.
  void read(QueuedRequest request) {
    const LargeJsonLock lock(request.body.size());
    auto job = read_job(request, settings_);
    if (!job) return post_finish(request.number, refusal_for(request.match.route, std::move(job.error())));
    request.job = std::move(*job);
    request.needs = std::visit([](const auto& each) { return needs_of(each); }, request.job);
    acceptor_->post(
        [this, read = std::make_shared<QueuedRequest>(std::move(request))] { enqueue(std::move(*read)); });
  }

  // On the consumer's thread.
  void take_claim(store::Claim claim) {
    auto request = std::make_shared<QueuedRequest>();
    request->match.route = &queue_route;
    request->needs =
        needs_of(request->job.emplace<ClaimedJob>(read_claim(std::move(claim), settings_.ceilings)));
    acceptor_->post([this, request] {
      if (stop_by_ != Clock::time_point::max()) return;  // the consumer gives it back when it stops
      request->number = ++last_number_;
      waiters_[request->number].route = &queue_route;
      queue_.add(std::move(*request));
    });
  }

  // On a worker's thread.
  void await(const QueuedRequest& first, Awaited awaited) {
    auto request = std::make_shared<QueuedRequest>(first.number, first.match);
    request->needs = needs_of(request->job.emplace<StoreJob>(std::move(awaited.then)));
    consumer_->await(first.number, std::move(awaited.id), Clock::now() + awaited.longest,
                     [this, request] { acceptor_->post([this, request] { enqueue(std::move(*request)); }); });
    acceptor_->post([this, number = first.number] {
      const auto waiter = waiters_.find(number);
      if (waiter == waiters_.end()) return;
      if (waiter->second.dropped_for) return consumer_->end_wait(number);
      waiter->second.exchange->hold(32_KiB);  // its body is in the store now
    });
  }

  void enqueue(QueuedRequest request) {
    Waiter& waiter = waiters_.at(request.number);
    if (waiter.dropped_for) return finish(request.number, {});
    if (is_removal(waiter.route)) return removal_queue_.add(std::move(request));
    if (!waiter.exchange->hold(request.needs.while_waiting + 32_KiB))
      return finish(
          request.number,
          refusal_for(waiter.route, {ErrorKind::host_busy, "the server holds too many requests"}, 429));
    if (const auto longest = request.needs.longest_wait) waiter.deadline = waiter.arrival + *longest;
    if (std::holds_alternative<StoreJob>(request.job)) return store_queue_.add(std::move(request));
    (request.needs.processor ? queue_ : box_queue_).add(std::move(request));
  }

  Outgoing page(std::string_view path) const {
    if (path == "/openapi.json") return {.body = std::string(embedded::openapi_json)};
    if (path == "/v1/ping") return {.body = "\"pong\""};  // as SandboxFusion answers
    if (path == "/readyz" && draining_) return refusal_for(nullptr, stopping()).outgoing;
    if (path != "/metrics") return {.body = "{\"status\": \"ok\"}\n"};
    Load load = queue_.load();
    if (consumer_ != nullptr) load.stored = consumer_->load().backlog;
    return {.body = metrics_.metrics(load), .headers = {{"Content-Type", "text/plain; version=0.0.4"}}};
  }

  // On a worker's thread.
  void work(const QueuedRequest& request, int cancel_fd,
            std::function<void(const RunProgress&)> on_progress) {
    const Route* route = request.match.route;
    const auto start = Clock::now();
    Context context = settings_.context;
    context.cancel_fd = cancel_fd;
    context.on_progress = std::move(on_progress);
    context.largest_json = std::max(settings_.memory.http.largest_body, 32_MiB);
    context.most_json_values = settings_.memory.most_json_values;
    auto result =
        std::visit([&](const auto& job) { return run_job(job, context, settings_.ceilings); }, request.job);
    if (auto awaited = result ? std::move(result->awaited) : std::nullopt)
      return await(request, std::move(*awaited));
    Response response = result ? response_for(route, std::move(*result)) : refusal_for(route, result.error());
    if (!std::holds_alternative<StoreJob>(request.job)) response.record.worked = Clock::now() - start;
    response.record.waited = start - request.arrival;
    post_finish(request.number, std::move(response));
  }

  void post_finish(uint64_t number, Response response) {
    acceptor_->post([this, number, done = std::make_shared<Response>(std::move(response))] {
      finish(number, std::move(*done));
    });
  }

  void drop(uint64_t number, const Error& why) {
    const auto waiter = waiters_.find(number);
    if (waiter == waiters_.end()) return;
    waiter->second.dropped_for = why;
    for (JobQueue* queue : {&queue_, &box_queue_, &removal_queue_, &store_queue_, &large_reader_}) {
      if (queue->withdraw(number)) return finish(number, {});
      queue->interrupt(number);
    }
    if (consumer_ != nullptr) consumer_->end_wait(number);
  }

  void cancel_all() {
    for (auto next = waiters_.begin(); next != waiters_.end();) drop(next++->first, stopping());
    signal_event(settings_.abort_event);
    stop_by_ = std::min(stop_by_, Clock::now() + longest_last_write);
  }

  void finish(uint64_t number, Response response) {
    const Waiter waiter = std::move(waiters_.extract(number).mapped());
    const Duration worked = response.record.worked;
    if (const std::optional<Error>& why = waiter.dropped_for) {
      const bool has_left = why->kind == ErrorKind::cancelled;
      response = refusal_for(waiter.route, *why, has_left ? client_left : usual_code(*why));
      if (has_left) response.record.status = name(Status::cancelled);
    }
    response.record.worked = worked;
    if (response.record.waited == 0s) response.record.waited = Clock::now() - waiter.arrival - worked;
    metrics_.add(response.record);
    if (!waiter.exchange) return;
    response.outgoing.headers.merge(cors_headers(settings_.access, waiter.exchange->request, waiter.route));
    waiter.exchange->answer(std::move(response.outgoing));
    if (acceptor_->is_backed_up()) queue_.pause(true);
  }

  http::Acceptor* acceptor_;
  Settings settings_;
  store::Consumer* consumer_ =
      settings_.ceilings.submissions ? &settings_.ceilings.submissions->consumer : nullptr;
  std::vector<Route> routes_{run_route,           judge_route,
                             score_route,         languages_route,
                             run_code_route,      {"GET", "/v1/ping"},
                             {"GET", "/healthz"}, {"GET", "/readyz"},
                             {"GET", "/metrics"}, {"GET", "/openapi.json"}};
  std::map<uint64_t, Waiter> waiters_;  // being read, waiting or running
  uint64_t last_number_ = 0;
  bool draining_ = false;
  Clock::time_point stop_by_ = Clock::time_point::max();
  Metrics metrics_;

  // Last, so that they end first. With two readers, a small request never waits for a large one.
  JobQueue::Handler read_ = [this](QueuedRequest request, int, const auto&) { read(std::move(request)); };
  JobQueue small_reader_{{}, read_};
  JobQueue large_reader_{{}, read_};
  JobQueue queue_;
  JobQueue box_queue_;  // whose jobs wait for no processor
  JobQueue removal_queue_;
  JobQueue store_queue_;
};

}  // namespace

Result<void> run(http::Acceptor& acceptor, Settings settings) {
  const json::object facts{{"url", json_text(acceptor.url())},
                           {"backend", settings.context.backend->name()},
                           {"jobs", settings.jobs},
                           {"queue", settings.queue}};
  Dispatcher dispatcher(acceptor, std::move(settings));
  TRY(dispatcher.open());
  log_event("listening", facts);
  acceptor.run(dispatcher);
  log_event("stopped");
  return {};
}

}  // namespace stockade::server
