// GET /v1/languages
#include "frontends/server/router.h"
#include "runner/toolchain.h"

namespace stockade::server {

Needs needs_of(const LanguagesJob& /*job*/) { return {.while_running = 4_MiB}; }

Result<JobResult> run_job(const LanguagesJob& /*job*/, const Context& context, const Ceilings& ceilings) {
  json::array found;
  for (const Language& language : ceilings.catalog->all())
    found.push_back(TRY(inventory_entry(context, language)));
  return JobResult{{{"languages", std::move(found)}, {"error", nullptr}}, name(Status::ok)};
}

constexpr Route languages_route{
    "GET", "/v1/languages", [](const RequestData&, const Ceilings&) { return Result<Job>(LanguagesJob{}); }};

}  // namespace stockade::server
