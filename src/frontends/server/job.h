// The work that a request asks for. It is read on arrival, and run when a worker is free.
#pragma once

#include <boost/json/object.hpp>

#include "box/spool.h"
#include "languages/catalog.h"
#include "runner/context.h"
#include "policy/outcome.h"

namespace stockade {

// Of one request: its cases or tests, its files, and the names to fetch.
constexpr size_t most_request_items = 10'000;

// What the operator lets requests have.
struct Ceilings {
  const Catalog* catalog = nullptr;
  StatedLimits flags;  // beat a request's
  StatedLimits ceilings;
  Policy run_policy;       // for /v1/run, which like `stockade run` has no loopback by default
  Duration longest_job{};  // with a worker

  // The limits for a request that states these, or a refusal that names the ceiling.
  Result<StatedLimits> grant(const StatedLimits& asked) const {
    TRY(asked.within(ceilings));
    return flags.over(asked).with_defaults_within(ceilings);
  }
};

struct Finished {
  boost::json::object document;
  std::string_view status;  // or verdict
  Blame blame = Blame::none;
  std::optional<Error> error;
  std::optional<Spool> written;  // instead of `document`, which is only for small replies
};

// Upper bounds on the memory that a job takes, leaving out what is done under a LargeJsonLock.
struct Needs {
  Bytes while_waiting = 0;  // of the server's
  Bytes while_running = 0;  // of the server's, beside that
  Bytes boxes = 0;
};

class Job {
 public:
  virtual ~Job() = default;
  virtual Needs needs() const = 0;

  // It fails if its reply cannot be written, or for the reason that nothing was run.
  virtual Result<Finished> run(const Context& context) = 0;

  // How long it may wait for a worker, if its client has a deadline.
  virtual std::optional<Duration> patience() const { return std::nullopt; }
};

struct Route {
  std::string_view method;
  std::string_view path;
  Result<std::unique_ptr<Job>> (*read)(const boost::json::value& request, const Ceilings& ceilings);

  // The reply, in the route's own shape, where nothing was run.
  Finished (*refusal)(Error error);

  // The route's own HTTP status for an error, given the usual one.
  unsigned (*code_for)(const Error& error, unsigned usual) = nullptr;
};

extern const Route run_route;
extern const Route judge_route;
extern const Route languages_route;
extern const Route fusion_route;

Finished plain_refusal(Error error);

}  // namespace stockade
