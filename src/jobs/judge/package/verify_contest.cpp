#include "jobs/judge/package/verify_contest.h"

#include "base/file.h"
#include "base/path.h"
#include "jobs/judge/package/contest.h"
#include "jobs/judge/package/generate.h"

namespace stockade::judge {
namespace {

class ContestVerifier {
 public:
  ContestVerifier(const Context& context, const Catalog& catalog, const Options& options,
                  const VerifyEvents& events)
      : context_(&context), catalog_(&catalog), options_(&options), events_(&events) {}

  ContestVerification run(const Words& paths) && {
    done_.is_contest = paths.size() > 1;
    for (const std::string& path : paths) {
      if (auto verified = verify_path(path, paths.size() > 1); !verified) {
        done_.error = std::move(verified.error());
        break;
      }
    }
    return std::move(done_);
  }

 private:
  Result<void> verify_path(const std::string& path, bool is_one_of_several) {
    const auto location = locate(path, context_->state_folder);
    if (!location || TRY(is_one_problem(location->folder))) return add({path}, location, {});
    const auto problems = problems_of_contest(location->folder);
    if (!problems) return Failure(location->in_users_terms(problems.error()));
    if (problems->empty()) return add({path}, location, {});

    done_.is_contest = true;
    const size_t before = done_.problems.size();
    for (ContestProblem problem : *problems) {
      if (is_one_of_several) problem.name = path_from(path, problem.name);
      const auto own = locate_problem(problem, *location);
      // A zip that the contest does not list may hold anything, such as the samples for the teams.
      if (own && !problem.is_listed && !TRY(is_one_problem(own->folder))) continue;
      TRY(add(problem, own, *location));
    }
    if (done_.problems.size() == before) return invalid("{} is not a package, and has none in it", path);
    return {};
  }

  Result<Location> locate_problem(const ContestProblem& problem, const Location& contest) const {
    if (problem.path.empty()) return invalid("the contest lists it, and has no package of that name");
    if (!TRY(checked_is_folder(problem.path))) return locate(problem.path, context_->state_folder);
    Location inside = contest;
    inside.folder = TRY(as_invalid(real_path(problem.path)));
    return inside;
  }

  Result<Verification> verify_at(const Location& location, const StatedLimits& from_contest) const {
    Package package = TRY(load_package(location, *catalog_));
    package.problem.limits = package.problem.limits.over(from_contest);
    TRY(generate_cases(package, *context_, *options_));
    return verify(package, *context_, *catalog_, *options_, events_->on_result);
  }

  Result<void> add(const ContestProblem& problem, const Result<Location>& location, const Location& contest) {
    if (done_.is_contest) events_->on_begin(problem.name);
    const auto verified = location ? verify_at(*location, problem.limits) : Failure(location.error());
    Verification verification = verified ? *verified : Verification{.error = verified.error()};
    auto& error = verification.error;
    if (error) error = contest.in_users_terms(location.value_or(Location()).in_users_terms(*error));
    done_.problems.push_back({problem.name, verification});
    if (error &&
        (!done_.is_contest || error->blame() != Blame::request || error->kind == ErrorKind::cancelled))
      return Failure(*error);
    if (done_.is_contest) events_->on_end(verification);
    return {};
  }

  const Context* context_;
  const Catalog* catalog_;
  const Options* options_;
  const VerifyEvents* events_;
  ContestVerification done_;
};

}  // namespace

ContestVerification verify_all(const Words& paths, const Context& context, const Catalog& catalog,
                               const Options& options, const VerifyEvents& events) {
  return ContestVerifier(context, catalog, options, events).run(paths);
}

}  // namespace stockade::judge
