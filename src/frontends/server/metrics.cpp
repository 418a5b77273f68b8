#include "frontends/server/metrics.h"

#include <unistd.h>

#include "base/file.h"
#include "formats/outcome_json.h"
#include "jobs/judge/report.h"
#include "store/date.h"

namespace stockade::server {
namespace {

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return str("# HELP stockade_{0} {1}\n# TYPE stockade_{0} {2}\n", name, help, type);
}

std::string gauge_text(std::string_view name, std::string_view help, size_t value) {
  return heading(name, "gauge", help) + str("stockade_{} {}\n", name, value);
}

std::string labels_of(const RequestRecord& record) {
  return str(R"(route="{}",code="{}",status="{}",blame="{}")", record.route, record.code, record.status,
             name(record.blame));
}

}  // namespace

void log_event(std::string_view event, const json::object& fields) {
  json::object line{{"time", store::format_date(store::time_now())}, {"event", event}};
  line.insert(fields.begin(), fields.end());
  best_effort(write_all(STDERR_FILENO, to_line(line)));
}

void Metrics::Histogram::add(Duration time) {
  for (size_t i = 0; i < bounds.size(); ++i) within_.at(i) += in_seconds(time) <= bounds.at(i) ? 1U : 0U;
  ++count_;
  sum_ += in_seconds(time);
}

std::string Metrics::Histogram::text(std::string_view name, std::string_view help) const {
  std::string text = heading(name, "histogram", help);
  for (size_t i = 0; i < bounds.size(); ++i)
    text += str("stockade_{}_bucket{{le=\"{}\"}} {}\n", name, bounds.at(i), within_.at(i));
  return text + str("stockade_{0}_bucket{{le=\"+Inf\"}} {1}\nstockade_{0}_sum {2}\nstockade_{0}_count {1}\n",
                    name, count_, sum_);
}

void Metrics::declare(std::string_view route) {
  const auto start = [&](std::initializer_list<unsigned> codes, std::string_view status, Blame blame) {
    for (const unsigned code : codes) requests_[labels_of({route, code, status, blame})];
  };
  start({400, 401, 403, 404, 405, 408, 413, 422, 431}, name(Status::rejected), Blame::request);
  start({499}, name(Status::cancelled), Blame::request);
  start({200, 429, 503, 504}, name(Status::sandbox_error), Blame::infrastructure);
  if (route == "/v1/boxes" || route.ends_with("/submissions") || route == "/submissions/batch")
    start({201}, name(Status::ok), Blame::none);
  if (route == "/v1/judge" || route == "/v1/score" || route == "queue") {
    start({422}, name(judge::Verdict::judge_error), Blame::request);
    for (const judge::Verdict verdict : every<judge::Verdict>()) {
      if (judge::is_scored(verdict))
        start({200}, name(verdict), verdict == judge::Verdict::accepted ? Blame::none : Blame::program);
    }
    if (route != "queue") return;
  }
  start({200}, name(judge::Verdict::compile_error), Blame::program);
  for (const Status status : every<Status>()) {
    const Blame blame = Outcome{status}.blame();
    if (blame == Blame::none || blame == Blame::program) start({200}, name(status), blame);
  }
}

void Metrics::add(const RequestRecord& record) {
  ++requests_[labels_of(record)];
  if (record.worked > 0s) {
    waits_.add(record.waited);
    works_.add(record.worked);
  }
  // Only the message of a host's fault is logged, since any other may quote the request.
  const bool host_fault = record.error && record.blame == Blame::infrastructure;
  log_event("request", {{"route", record.route},
                        {"code", record.code},
                        {"status", record.status},
                        {"blame", name(record.blame)},
                        {"error", text_or_null(record.error ? name(record.error->kind) : "")},
                        {"message", text_or_null(host_fault ? record.error->message : "")},
                        {"waited_seconds", in_seconds(record.waited)},
                        {"worked_seconds", in_seconds(record.worked)}});
}

std::string Metrics::metrics(const Load& load) const {
  std::string text = heading("requests_total", "counter", "Requests that have been answered.");
  for (const auto& [labels, count] : requests_)
    text += str("stockade_requests_total{{{}}} {}\n", labels, count);
  return text + gauge_text("jobs", "Requests that can use a processor at once.", load.jobs) +
         gauge_text("running", "Requests that are running.", load.running) +
         gauge_text("asleep", "Running requests whose programs are asleep, and that hold no job.",
                    load.asleep) +
         gauge_text("waiting", "Requests in the queue.", load.waiting) +
         gauge_text("stored_waiting", "Submissions in the store's queue, which servers may share.",
                    load.stored) +
         waits_.text("wait_seconds", "Time in the queue.") +
         works_.text("work_seconds", "Time with a worker.");
}

}  // namespace stockade::server
