#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "jobs/trial/task/task_reader.h"

namespace stockade::trial {
namespace {

Result<std::string> folder_in(const Task& task, std::string_view name) {
  const std::string path = path_from(task.folder, name);
  if (!TRY(checked_lstat(path))) return std::string();
  if (!TRY(checked_is_folder(path))) return invalid("{} is not a folder", path);
  return real_path(path);
}

// A script need not be executable: an archive or a checkout may have lost the bit.
Result<Words> command_for(const std::string& folder, std::string_view name, std::string_view place) {
  const std::string path = path_from(folder, name);
  if (folder.empty() || !TRY(checked_lstat(path))) return Words();
  const std::string text = TRY(as_invalid(read_file(path, AT_FDCWD, 256_MiB)));
  const std::string_view first = std::string_view(text).substr(0, text.find('\n'));
  if (first.ends_with('\r') || first.starts_with(byte_order_mark) || has_utf16_mark(first))
    return invalid("{} has CRLF line ends or a byte order mark, which a shell cannot run", path)
        .advise("Save it as UTF-8 with LF.");
  const std::string_view line = first.starts_with("#!") ? trim(first.substr(2)) : "bash";
  const std::string_view interpreter = line.substr(0, line.find_first_of(" \t"));
  Words command{std::string(interpreter)};
  if (line != interpreter) command.emplace_back(trim(line.substr(interpreter.size())));
  command.push_back(path_from(place, name));
  return command;
}

// The folder is copied into a box, where such a link would lead nowhere.
Result<void> check_links_stay_in(const std::string& folder) {
  const Fd top = open_folder(folder).value_or(Fd());
  TreeWalk walk(top.get());
  while (const auto entry = walk.next()) {
    if (!S_ISLNK(entry->status.st_mode)) continue;
    const std::string target = read_link(entry->name, entry->folder).value_or("");
    if (target.starts_with('/') || !is_within(normal_path(walk.prefix() + target), "..")) continue;
    return invalid("the link {}{} leaves {}", walk.prefix(), entry->name, folder)
        .advise("Put a copy of the file there.");
  }
  return {};
}

// Harbor's tasks begin with such comments, to keep them out of training data.
std::string without_canary(std::string_view text) {
  bool had_one = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::string_view plain = trim(line);
    const bool is_comment = plain.starts_with('#') || (plain.starts_with("<!--") && plain.ends_with("-->"));
    const bool is_canary =
        is_comment && mentions(lowercase(plain), "canary") &&
        (!plain.starts_with('#') || mentions(lowercase(plain), "guid") || mentions(plain, "-canary"));
    if (!is_canary && !(had_one && plain.empty())) break;
    had_one = true;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return std::string(text);
}

constexpr auto compose_files =
    names("docker-compose.yaml", "docker-compose.yml", "compose.yaml", "compose.yml");

Result<void> find_environment(Task& task) {
  const std::string folder = TRY(folder_in(task, "environment"));
  if (folder.empty()) return {};
  (TRY(checked_lstat(folder + "/Dockerfile")) ? task.image.folder : task.uploads) = folder;
  for (const std::string_view file : compose_files) {
    if (TRY(checked_lstat(path_from(folder, file))))
      task.lacks.push_back(
          {ErrorKind::unsupported,
           str("environment/{}: a trial has one container, and does not run Compose", file)});
  }
  return {};
}

// The name of a file in environment/ that is not a note, or "". A Compose file is refused in any case.
Result<std::string> first_unused_file(const std::string& folder) {
  Words files = TRY(list_folder(TRY(open_folder(folder)).get()));
  std::erase_if(files, [](const std::string& name) {
    constexpr auto notes = names("readme", "readme.md", "readme.txt", ".keep", ".gitkeep", ".gitignore",
                                 ".dockerignore", ".ds_store");
    return contains(notes, lowercase(name)) || contains(compose_files, name);
  });
  return files.empty() ? "" : std::ranges::min(files);
}

Result<void> find_parts(Task& task) {
  task.workspace = TRY(folder_in(task, "workspace"));
  task.tests = TRY(folder_in(task, "tests"));
  task.solution = TRY(folder_in(task, "solution"));
  for (const std::string& part : {task.tests, task.solution}) TRY(check_links_stay_in(part));
  for (const std::string& secret :
       {task.tests, task.solution, real_path(task.folder + "/task.toml").value_or("")}) {
    if (!secret.empty()) task.answer_key.push_back(secret);
  }
  // A task with steps has an instruction for each, and is refused.
  if (!TRY(checked_lstat(path_from(task.folder, "steps"))))
    task.instruction =
        without_canary(without_returns(TRY(load_text(path_from(task.folder, "instruction.md")))));
  if (mentions(task.instruction, '\0')) return invalid("instruction.md has a NUL byte");
  task.solve_command = TRY(command_for(task.solution, "solve.sh", solution_folder));
  if (Words command = TRY(command_for(task.tests, "test.sh", tests_folder)); !command.empty())
    task.criteria.push_back({.name = "test.sh", .command = std::move(command)});

  return find_environment(task);
}

Result<void> read_settings(const std::string& text, const TaskReader& reader) {
  const Json document = TRY(parse_toml(text, "metadata"));
  const Fields top =
      TRY(Fields::of(&document, names("stockade", "version", "schema_version", "task", "metadata", "source",
                                      "agent", "verifier", "environment", "solution", "steps",
                                      "multi_step_reward_strategy", "artifacts")));
  TRY(read_harbor_tables(top, reader));
  return with_context("stockade", read_own_table(top["stockade"], reader));
}

// The tests reach a service only by TCP, so right work would fail tests that look for it in another way. A
// reference solution shows whether they do. Without one, the words of the task must decide.
void refuse_tests_of_processes(const std::string& name, std::string_view text, Task& task) {
  constexpr auto probes =
      names("pgrep", "pidof", "ps aux", "ps -ef", "process_iter", "AF_UNIX", "--unix-socket", "SOCK_DGRAM");
  constexpr auto requests =
      names("daemon", "in the background", "be running", "it running", "keep running", "left running");
  const auto* probe = std::ranges::find_if(probes, [&](auto word) { return mentions(text, word); });
  if (probe == probes.end() || !task.solve_command.empty()) return;
  if (std::ranges::none_of(
          requests, [lower = lowercase(task.instruction)](auto word) { return mentions(lower, word); }))
    return;
  task.lacks.push_back(
      {ErrorKind::unsupported,
       str("tests/{} uses {}, but the tests can reach what an agent leaves running only by TCP", name,
           *probe),
       "If the tests start that process themselves, give the task a solution/solve.sh to show it."});
}

// A test script often copies its tests to the same place in the workspace, and may fail to replace a file.
void scan_tests(Task& task) {
  const Fd tests = open_folder(task.tests).value_or(Fd());
  Words places;
  TreeWalk walk(tests.get());
  while (const auto entry = walk.next()) {
    if (S_ISDIR(entry->status.st_mode)) continue;
    if (entry->name.ends_with(".sh") || entry->name.ends_with(".py")) {
      const std::string text = read_file(entry->name, entry->folder).value_or("");
      if (entry->name.ends_with(".sh")) task.scripts += text + '\n';
      refuse_tests_of_processes(walk.prefix() + entry->name, text, task);
    }
    std::string& pattern = places.emplace_back("tests/");
    for (const char each : walk.prefix() + entry->name) {
      if (mentions("*?[\\", each)) pattern += '\\';
      pattern += each;
    }
  }
  for (const Criterion& criterion : task.criteria) task.scripts += join(criterion.command, " ") + '\n';
  task.protect.insert(task.protect.begin(), places.begin(), places.end());
}

Result<void> check_whole(const Task& task) {
  double weight = 0;
  for (const Criterion& criterion : task.criteria) weight += criterion.weight;
  if (task.criteria.empty())
    return invalid("the task has nothing to grade by")
        .advise("Add tests/test.sh, or criteria under [stockade] in task.toml.");
  if (weight <= 0 || weight > 1e15) return invalid("the weights of the criteria add up to {}", weight);
  for (const std::string& secret : task.answer_key) {
    for (const auto& [part, folder] : {std::pair("workspace", &task.workspace),
                                       {"environment", &task.uploads},
                                       {"environment", &task.image.folder}}) {
      if (!folder->empty() && overlap(secret, *folder))
        return invalid("the {} would show {}, which must stay out of the agent's box", part, secret);
    }
  }
  return {};
}

}  // namespace

bool Task::expects_app() const {
  return !workspace.empty() ||
         std::ranges::any_of(criteria, [](const Criterion& each) { return !each.path.empty(); });
}

std::vector<HostPort> Task::listed_hosts() const {
  std::vector<HostPort> hosts = agent.hosts;
  for (const Criterion& each : criteria) std::ranges::copy(each.grant.hosts, std::back_inserter(hosts));
  for (const Mock& each : mocks) std::ranges::copy(each.real.grant.hosts, std::back_inserter(hosts));
  return hosts;
}

Result<Task> load_task(const std::string& path, const TaskVariables& variables, const Catalog& catalog) {
  Task task{.folder = TRY(as_invalid(real_path(path)))};
  if (!TRY(checked_is_folder(task.folder))) return invalid("{} is not a task's folder", path);
  const std::string settings = TRY(load_text(path_from(task.folder, "task.toml")));
  TRY(find_parts(task));
  TRY(with_context("task.toml", read_settings(settings, {&task, &variables, &catalog})));
  if (!task.criteria.empty() && task.criteria.front().type == CriterionType::test_script)
    task.criteria.front().grant = task.verifier;
  scan_tests(task);
  if (task.image.reference.empty() && !task.uploads.empty())
    task.unused_environment = TRY(first_unused_file(std::exchange(task.uploads, "")));
  if (auto whole = check_whole(task); !whole) task.lacks.push_back(std::move(whole.error()));
  return task;
}

}  // namespace stockade::trial
