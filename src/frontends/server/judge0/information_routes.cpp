// Judge0's routes that tell about the server.
#include <sys/utsname.h>

#include "base/process.h"
#include "embedded/frontends_server_judge0.h"
#include "formats/outcome_json.h"
#include "frontends/server/judge0/routes.h"
#include "jobs/judge0/execution.h"
#include "jobs/judge0/view.h"

namespace stockade::server {
namespace {

template <const std::string_view& text>
Result<JobResult> fixed_text(const RequestData& /*request*/, const Context& context,
                             const Ceilings& /*ceilings*/) {
  return judge0_text(context, text);
}

constexpr std::string_view no_text;
constexpr std::string_view sandbox_name = "Stockade makes the boxes of this server, in place of isolate.\n";

Result<JobResult> openapi(const RequestData& /*request*/, const Context& context,
                          const Ceilings& /*ceilings*/) {
  return judge0_json(context, embedded::judge0_openapi_json);
}

Result<JobResult> authorize(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  if (auto refusal = refusal_unless_user(request, ceilings)) return std::move(*refusal);
  return judge0_text(context, "");
}

Result<JobResult> version(const RequestData& /*request*/, const Context& context, const Ceilings& ceilings) {
  return judge0_text(context, ceilings.submissions->judge0.version);
}

Result<JobResult> about(const RequestData& /*request*/, const Context& context, const Ceilings& ceilings) {
  return judge0_reply(context, {{"version", ceilings.submissions->judge0.version},
                                {"homepage", ""},
                                {"source_code", ""},
                                {"maintainer", "Stockade"}});
}

Result<JobResult> statuses(const RequestData& /*request*/, const Context& context,
                           const Ceilings& /*ceilings*/) {
  return judge0_reply(context, judge0::all_statuses());
}

Result<JobResult> config_info(const RequestData& /*request*/, const Context& context,
                              const Ceilings& ceilings) {
  const Submissions& submissions = *ceilings.submissions;
  return judge0_reply(context, config_info(submissions.judge0, submissions.store.settings().most_waiting));
}

template <bool with_archived>
Result<JobResult> languages(const RequestData& /*request*/, const Context& context,
                            const Ceilings& ceilings) {
  context.on_progress({.asleep = true});  // toolchains may be slow to answer, and others should not wait
  json::array found = TRY(ceilings.submissions->inventory.list(context, *ceilings.catalog));
  if constexpr (with_archived) {
    for (Json& each : found) each.get_object()["is_archived"] = false;
  }
  return judge0_reply(context, found);
}

Result<JobResult> one_language(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  const uint64_t id = to_number(request.parameter("id")).value_or(0);
  const Language* language = judge0::language_of(id, *ceilings.catalog);
  if (language == nullptr) return judge0_refusal(404, "there is no language with this id");
  const std::string name = TRY(ceilings.submissions->inventory.name_of(context, *language));
  if (name.empty()) return judge0_refusal(404, "the language with this id is not installed");
  return judge0_reply(context, judge0::describe_language(id, name, *language));
}

Result<JobResult> system_info(const RequestData& /*request*/, const Context& context,
                              const Ceilings& /*ceilings*/) {
  utsname system{};
  TRY(sys(uname(&system), "name the system"));
  return judge0_reply(context, {{"Architecture", json_text(std::data(system.machine))},
                                {"CPU(s)", str("{}", std::thread::hardware_concurrency())},
                                {"Mem", str("{}Mi", host_memory() / 1_MiB)}});
}

Result<JobResult> workers(const RequestData& /*request*/, const Context& context, const Ceilings& ceilings) {
  const size_t jobs = ceilings.submissions->jobs;
  const size_t working = std::min(ceilings.submissions->consumer.load().claimed, jobs);
  const json::object queue{{"queue", ceilings.submissions->judge0.version},
                           {"size", TRY(ceilings.submissions->store.count_waiting())},
                           {"available", jobs},
                           {"idle", jobs - working},
                           {"working", working},
                           {"paused", 0}};
  return judge0_reply(context, json::array(1, queue));
}

json::object counts_by_day(const std::vector<store::Tally>& days, store::Time now) {
  const auto today = std::chrono::floor<std::chrono::days>(now);
  const auto count_on = [&](std::chrono::sys_days day) {
    const auto found = std::ranges::find(days, str("{}", day.time_since_epoch().count()), &store::Tally::key);
    return found != days.end() ? found->count : 0;
  };
  uint64_t total = 0;
  for (const store::Tally& day : days) total += day.count;
  json::object recent;
  for (auto day = today; recent.size() < 30;) {
    day -= std::chrono::days(1);
    recent[store::format_date(day).substr(0, std::size("2026-01-02") - 1)] = count_on(day);
  }
  return {{"total", total}, {"today", count_on(today)}, {"last_30_days", std::move(recent)}};
}

json::object statistics_json(const store::Statistics& counts, store::Time now, store::Time valid_until) {
  json::array by_language;
  for (const auto& [language, count] : counts.languages)
    by_language.push_back(json::object{{"language", judge0::language_in(language)}, {"count", count}});
  json::array by_status;
  for (const auto& [status, count] : counts.statuses) {
    const uint64_t id = to_number(status).value_or(static_cast<uint64_t>(judge0::StatusId::in_queue));
    by_status.push_back(json::object{{"status", judge0::status_of(id)}, {"count", count}});
  }
  return {{"created_at", store::format_date(now)},
          {"cached_until", store::format_date(valid_until)},
          {"submissions", counts_by_day(counts.days, now)},
          {"languages", std::move(by_language)},
          {"statuses", std::move(by_status)},
          {"database", {{"size_pretty", format_size(counts.size)}, {"size_in_bytes", counts.size}}}};
}

Result<JobResult> statistics(const RequestData& /*request*/, const Context& context,
                             const Ceilings& ceilings) {
  constexpr auto life = 10min;
  context.on_progress({.asleep = true});
  auto& kept = ceilings.submissions->statistics;
  const std::scoped_lock lock(kept.mutex);
  if (Clock::now() >= kept.valid_until) {
    const store::Time now = store::time_now();
    kept.answer =
        statistics_json(TRY(ceilings.submissions->store.statistics(store::Kind::judge0)), now, now + life);
    kept.valid_until = Clock::now() + life;
  }
  return judge0_reply(context, kept.answer);
}

}  // namespace

std::span<const Route> judge0_information_routes() {
  static constexpr std::array routes{judge0_route<fixed_text<no_text>>("GET", "/"),
                                     judge0_route<fixed_text<no_text>>("POST", "/authenticate"),
                                     judge0_route<authorize>("POST", "/authorize"),
                                     judge0_route<about>("GET", "/about"),
                                     judge0_route<version>("GET", "/version"),
                                     judge0_route<fixed_text<embedded::LICENSE>>("GET", "/license"),
                                     judge0_route<fixed_text<sandbox_name>>("GET", "/isolate"),
                                     judge0_route<statuses>("GET", "/statuses"),
                                     judge0_route<config_info>("GET", "/config_info"),
                                     judge0_route<languages<false>>("GET", "/languages"),
                                     judge0_route<languages<true>>("GET", "/languages/all"),
                                     judge0_route<one_language>("GET", "/languages/{id}"),
                                     judge0_route<system_info>("GET", "/system_info"),
                                     judge0_route<workers>("GET", "/workers"),
                                     judge0_route<statistics>("GET", "/statistics"),
                                     judge0_route<openapi>("GET", "/judge0-openapi.json")};
  return routes;
}

}  // namespace stockade::server
