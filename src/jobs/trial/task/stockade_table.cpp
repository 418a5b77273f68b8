// The [stockade] table of task.toml.
#include "base/path.h"
#include "jobs/trial/task/task_reader.h"

namespace stockade::trial {
namespace {

Result<void> add_bundle(const Json& table, const TaskReader& reader) {
  const Fields fields = TRY(Fields::of(&table, names("source", "target", "folders", "manifest")));
  Bundle bundle{TRY(reader.own_path("source", TRY(fields.needed_text("source")))),
                normal_path(TRY(fields.needed_text("target"))), TRY(fields.list("folders"))};
  if (!is_within(bundle.source, reader.task->folder))
    return invalid("source: it is a link that leaves the task's folder")
        .advise("Give a bundle from elsewhere with --bundle.");
  if (const auto file = TRY(fields.text("manifest")))
    bundle.manifest = TRY(reader.own_path("manifest", *file));
  TRY(with_context("target", check_target(bundle.target, reader.task->bundles)));
  reader.task->bundles.push_back(std::move(bundle));
  return {};
}

Result<void> read_real_tool(const Fields& fields, const TaskReader& reader, Mock& mock) {
  RealTool& real = mock.real;
  TRY(fields.each("passthrough", [&](const Json& prefix) -> Result<void> {
    if (!prefix.is_array() || prefix.get_array().empty())
      return invalid("expected the first words of a call, such as [\"docs\", \"ask\"]");
    real.prefixes.push_back(TRY(texts_of(prefix, true)));
    return {};
  }));
  real.flags = TRY(fields.words("passthrough_flags"));
  real.command = TRY(fields.list("command")).value_or(Words{mock.tool});
  if (real.command.empty()) return invalid("command: it is empty");
  std::string& first = real.command.front();
  if (mentions(first, '/') && !first.starts_with('/')) {
    real.program = TRY(reader.own_path("command", first));
    reader.task->answer_key.push_back(real.program);
    first = path_from(own_inputs, base_name(real.program));
  }
  return reader.read_grant(fields, real.grant);
}

Result<void> add_mock(const Json& table, const TaskReader& reader) {
  const Fields fields =
      TRY(Fields::of(&table, names("tool", "fixture", "max_requests", "passthrough", "passthrough_flags",
                                   "command", "env", "allow_hosts", "timeout_sec")));
  Mock mock{.tool = TRY(fields.needed_text("tool"))};
  constexpr size_t longest_name = 64;
  const auto is_plain = [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 || mentions("._+-", byte);
  };
  if (!is_plain_name(mock.tool) || mock.tool.size() > longest_name ||
      !std::ranges::all_of(mock.tool, is_plain))
    return invalid("tool: '{}' is not the name of a command", mock.tool);
  if (std::ranges::count(reader.task->mocks, mock.tool, &Mock::tool) > 0)
    return invalid("tool: {} has a mock already", mock.tool);
  if (fields["fixture"] != nullptr || fields["passthrough"] == nullptr) {
    const Json document = TRY(reader.secret_json(fields, "fixture"));
    mock.fixture = TRY(with_context(TRY(fields.needed_text("fixture")), Fixture::read(document)));
  }
  mock.max_requests = TRY(fields.count("max_requests", 100'000)).value_or(mock.max_requests);
  TRY(read_real_tool(fields, reader, mock));
  reader.task->mocks.push_back(std::move(mock));
  return {};
}

Result<void> add_protected(std::string_view pattern, Words& into) {
  const bool exempts = pattern.starts_with('!');
  std::string path = normal_path(pattern.substr(exempts ? 1 : 0));
  if (is_within(path, app_folder)) path = normal_path("./" + path.substr(app_folder.size()));
  if (!is_plain_name(path))
    return invalid("protect: '{}' is not a pattern of paths inside {}", pattern, app_folder);
  into.push_back(exempts ? '!' + path : path);
  return {};
}

}  // namespace

Result<void> check_target(const std::string& target, std::span<const Bundle> others) {
  constexpr size_t longest = 80;  // it goes into a tar header on its way to a Docker engine
  if (!target.starts_with('/') || target.size() > longest || mentions(target, '\0'))
    return invalid("'{}' is not an absolute path of at most {} bytes", target, longest);
  const auto covers = [&](std::string_view place) { return is_within(place, target); };
  const auto overlaps = [&](std::string_view place) { return overlap(place, target); };
  if (std::ranges::any_of(names(app_folder, home_folder, logs_folder, "/tmp", "/etc", "/usr/bin"), covers) ||
      std::ranges::any_of(names(tests_folder, solution_folder, "/proc", "/sys", "/dev", "/run"), overlaps) ||
      target.starts_with("/.stockade"))
    return invalid("{} is a place that the box needs for something else", target);
  if (std::ranges::any_of(others, overlaps, &Bundle::target))
    return invalid("{} overlaps another bundle", target);
  return {};
}

Result<void> read_own_table(const Json* table, const TaskReader& reader) {
  Task& task = *reader.task;
  const Fields fields =
      TRY(Fields::of(table, names("allow_hosts", "verifier_allow_hosts", "protect", "bundles", "mocks",
                                  "criteria", "test_weight", "git_history", "limits", "reward")));
  TRY(read_hosts(fields, "allow_hosts", task.agent.hosts));
  TRY(read_hosts(fields, "verifier_allow_hosts", task.verifier.hosts));
  if (const Json* limits = fields["limits"])
    task.limits = TRY(with_context("limits", read_limits(*limits))).over(task.limits);
  if (const auto history = TRY(fields.text("git_history")))
    task.history = TRY(parse_name<History>("git_history", *history));
  task.reward = TRY(fields.text("reward")).value_or("");
  for (const std::string& pattern : TRY(fields.words("protect"))) TRY(add_protected(pattern, task.protect));
  if (const auto weight = TRY(fields.amount("test_weight"))) {
    if (task.criteria.empty()) return invalid("test_weight: the task has no tests/test.sh");
    task.criteria.front().weight = *weight;
  }
  TRY(fields.each("bundles", [&](const Json& each) { return add_bundle(each, reader); }));
  TRY(fields.each("mocks", [&](const Json& each) { return add_mock(each, reader); }));
  return fields.each("criteria", [&](const Json& each) -> Result<void> {
    task.criteria.push_back(TRY(read_criterion(each, reader)));
    return {};
  });
}

}  // namespace stockade::trial
