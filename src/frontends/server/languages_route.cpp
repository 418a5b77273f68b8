// GET /v1/languages
#include "frontends/server/router.h"
#include "runner/inventory.h"

namespace stockade::server {

Needs needs_of(const LanguagesJob& /*job*/) { return {.while_running = 4_MiB}; }

Result<JobResult> run_job(const LanguagesJob& /*job*/, const Context& context, const Ceilings& ceilings) {
  json::array found;
  const auto add = [&](const Language& /*language*/, json::object entry) {
    found.push_back(std::move(entry));
  };
  TRY(for_each_inventory_entry(context, ceilings.catalog->all(), life_of_version, add));
  return JobResult{{{"languages", std::move(found)}, {"error", nullptr}}, name(Status::ok)};
}

constexpr Route languages_route{
    "GET", "/v1/languages", [](const RequestData&, const Ceilings&) { return Result<Job>(LanguagesJob{}); }};

}  // namespace stockade::server
