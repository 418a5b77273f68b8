#include "base/file.h"
#include "formats/outcome_json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/judging.h"
#include "frontends/cli/score_summary.h"
#include "frontends/cli/terminal.h"
#include "frontends/server/access.h"
#include "jobs/judge/request.h"
#include "jobs/score/batch.h"
#include "jobs/score/samples_file.h"
#include "jobs/score/server_pool.h"

namespace stockade::cli {
namespace {

constexpr size_t jobs_for_each_server = 16;

constexpr auto score_flags = with_common_flags(
    OptionSpec{"problems", "FILE", "a data set as it is downloaded, or judge requests with a task_id"},
    OptionSpec{"format", "NAME", "the problems' format, where it is not recognised"},
    OptionSpec{"tests", "BOX", "separate or shared: where tests run (the format's own choice)"},
    OptionSpec{"out", "FILE", "a line for each sample; a batch that was stopped goes on from it"},
    OptionSpec{"k", "LIST", "which pass@k to estimate (1,10,100)"},
    OptionSpec{"jobs", "N", "samples at once (one for each processor, or 16 for each server)"},
    OptionSpec{"server", "URL", "judge on this `stockade serve`, and not here", true},
    OptionSpec{"token_file", "FILE", "the token of those servers"}, cold_flag, json_flag);

constexpr std::string_view score_help = R"(Usage: stockade score [FLAG...] SAMPLES --problems FILE --out FILE

SAMPLES is JSON Lines, each with a task_id, and a completion or a solution; or a data set's own layout.

{}
It also takes the limits and the other flags of `stockade run`, which override a problem's own.
Exits 0 if every sample was scored, 2 for a bad request or problem, 3 for a fault of the host.
)";

Result<std::vector<uint64_t>> parse_ks(const std::string& list) {
  std::vector<uint64_t> ks;
  for (const std::string_view word : split(list, ',')) ks.push_back(to_number(trim(word)).value_or(0));
  if (ks.empty() || contains(ks, 0)) return invalid("--k: '{}' is not a list such as 1,10", list);
  return ks;
}

json::object stated_json(const StatedLimits& limits) {
  json::object stated = to_json(limits.resolve());
  for (const Limit limit : every<Limit>()) {
    if (!limits.states(limit)) stated.erase(name(limit));
  }
  return stated;
}

// Everything that could change a verdict. The backend and the servers are left out so that a batch can move,
// and the languages so that a missing toolchain can be installed.
json::object inputs_of(const score::ProblemSet& problems, const Judging& judging) {
  const BoxSpec& spec = judging.stated_box;
  const Image* image = spec.root.image();
  const auto* folder = std::get_if<RootFolder>(&spec.root.system);
  Words reach{std::string(name(spec.network.mode)), spec.syscalls.profile.value_or("")};
  for (const Mount& mount : spec.root.mounts)
    reach.push_back(str("{} {} {}", mount.source, mount.target, mount.writable));
  return {
      {"problems", problems.digest()},
      {"limits", sha256(to_line(stated_json(judging.options.limits)))},
      {"images or variables",
       sha256(to_line(json_texts({image != nullptr ? image->name : "", folder != nullptr ? folder->path : "",
                                  join(spec.environment.variables, "\n")})))},
      {"folders, networks or seccomp profiles", sha256(to_line(json_texts(reach)))}};
}

score::Scorer scorer_here(const Judging& judging) {
  if (const std::string why = why_python_is_cold(judging); !why.empty())
    print_error("Python starts cold: " + why);
  return [&judging](json::object document) -> Result<score::Grade> {
    judge::Request request = TRY(judge::read_request(std::move(document), judging.catalog));
    const judge::Report report =
        judge::Judge(judging.context, request.problem)
            .judge(request.submission, {.limits = judging.options.limits, .stop_on_failure = true});
    return score::grade_of_report(to_json(report)).value_or(score::Grade());
  };
}

Result<void> check_sets_only_limits(const Flags& flags) {
  constexpr std::string_view why = "with --server, only limits can be set here; the rest is the server's";
  for (const auto& [key, value] : flags.given) {
    if (!named<Limit>(key) && std::ranges::count(option_specs(), key, &OptionSpec::key) > 0)
      return invalid("{}: {}", flag_name(key), why);
    if (key != policy_flag.key) continue;
    const Document document = TRY(load_document(value));
    for (const auto& entry : document) {
      if (entry.key() != "limits") return invalid("{}: {}: {}", value, std::string_view(entry.key()), why);
    }
  }
  return {};
}

Result<score::Scorer> scorer_on(const Words& urls, const Flags& flags, const Judging& judging) {
  TRY(check_sets_only_limits(flags));
  const auto token_file = flags["token_file"];
  const std::string token =
      token_file ? TRY(with_context("--token-file", server::load_tokens(*token_file))).front() : "";
  auto servers = std::make_shared<score::ServerPool>(judging.context.cancel_fd);
  for (const std::string& url : urls) TRY(with_context("--server", servers->add(url, token)));
  return [servers, stated = stated_json(judging.options.limits)](json::object request) {
    Json& limits = request["limits"];
    if (!limits.is_object()) limits.emplace_object();
    for (const auto& [key, value] : stated) limits.get_object()[key] = value;
    return servers->judge(request);
  };
}

Result<score::Reading> reading_for(const Flags& flags) {
  score::Reading reading{.most_unpacked = 1_GiB, .most_values = SIZE_MAX};
  if (const auto format = flags["format"])
    reading.format = TRY(with_context("--format", score::format_named(*format)));
  if (const auto box = flags["tests"])
    reading.tests_box = TRY(with_context("--tests", parse_name<judge::TestsBox>("place for tests", *box)));
  return reading;
}

Result<void> score_samples(const Flags& flags, Progress& progress, BatchSummary& summary) {
  if (flags.error) return Failure(*flags.error);
  const auto problems_path = flags["problems"];
  const auto out = flags["out"];
  if (flags.operands.size() != 1 || !problems_path || !out)
    return invalid("score takes one file of samples, --problems and --out").advise("See --help.");
  Words servers;
  for (const auto& [key, value] : flags.given) {
    if (key == "server") servers.push_back(value);
  }
  Judging judging = TRY(prepare_judging(flags, progress, {.in_bulk = true}));
  Context& context = judging.context;
  if (const std::string real = real_path(*problems_path).value_or(""); lstat_at(real))
    context.box.root.hidden.push_back(real);

  // Reading may wait for a person, or take long, and nothing has yet been started that needs an orderly end.
  Interruption::pass_on();
  score::ProblemSet problems(context.state_folder, TRY(reading_for(flags)),
                             servers.empty() ? &judging.catalog : nullptr);
  TRY(problems.load(*problems_path));
  summary.problems = problems.size();
  summary.format = problems.formats();
  JsonLines samples = TRY(score::open_samples(flags.operands.front(), context.state_folder));
  TRY(Interruption::hold());

  score::Scorer scorer = servers.empty() ? scorer_here(judging) : TRY(scorer_on(servers, flags, judging));
  score::ResultsFile results =
      TRY(with_context("--out", score::ResultsFile::open(*out, inputs_of(problems, judging),
                                                         {flags.operands.front(), *problems_path})));
  if (results.had_other_defaults()) {
    print_error(
        str("{} has results from an earlier release, and they are kept. Some defaults have changed since "
            "(see CHANGELOG.md), so a few verdicts may differ. To score all again, name another --out.",
            *out));
  }
  const size_t jobs =
      servers.empty() || flags["jobs"] ? judging.options.jobs : jobs_for_each_server * servers.size();
  return score::score_batch({&samples, &problems, &results, std::move(scorer), jobs, context.cancel_fd,
                             std::bind_front(&BatchBar::show, BatchBar(progress))},
                            summary.tally);
}

}  // namespace

int score_command(Arguments arguments) {
  const Flags flags = parse_flags(arguments, with_policy_flags(score_flags));
  if (flags["help"]) return print_and_succeed(str(score_help, describe_flags(score_flags)));
  Progress progress;
  BatchSummary summary;
  const score::Tally& tally = summary.tally;
  const auto ks = parse_ks(flags["k"].value_or("1,10,100"));
  const auto scored = ks ? score_samples(flags, progress, summary) : Failure(ks.error());
  const auto error = scored ? std::nullopt : std::optional(scored.error());
  progress.clear();
  if (flags["json"]) {
    print(to_line(summary_json(summary, ks.value_or(std::vector<uint64_t>()), error)));
  } else if (scored) {
    print_summary(progress, summary, *ks, flags["k"].has_value());
  }
  if (tally.lacked_loopback())
    print_error(
        "The samples had no loopback, since this backend cannot give one. A test that needs one would fail.");
  const int code = error ? refuse(*error) : 0;
  Interruption::pass_on();
  if (error || tally.unscored() == 0) return code;
  print_error(
      str("{} of the samples could not be scored, and the same command tries them again. The first: {}",
          tally.unscored(), tally.first_error().value_or(Error()).describe()));
  return tally.count(judge::Verdict::sandbox_error) > 0 ? exit_infrastructure : exit_bad_request;
}

}  // namespace stockade::cli
