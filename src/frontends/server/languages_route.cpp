// GET /v1/languages
#include "runner/inventory.h"
#include "frontends/server/job.h"

namespace stockade {
namespace {

namespace json = boost::json;

struct LanguagesJob : Job {
  Needs needs() const override { return {.while_running = 4_MiB}; }

  Result<Finished> run(const Context& context) override {
    json::array found;
    for (const Language& language : catalog->all()) found.push_back(TRY(inventory_entry(context, language)));
    return Finished{{{"languages", std::move(found)}, {"error", nullptr}}, name(Status::ok)};
  }

  const Catalog* catalog = nullptr;
};

Result<std::unique_ptr<Job>> read_languages(const json::value& /*request*/, const Ceilings& ceilings) {
  auto job = std::make_unique<LanguagesJob>();
  job->catalog = ceilings.catalog;
  return job;
}

}  // namespace

const Route languages_route{"GET", "/v1/languages", read_languages, plain_refusal};

}  // namespace stockade
