// The limits, tests and groups of a Polygon package.
#include "jobs/judge/package/polygon.h"

#include "base/file.h"
#include "base/path.h"
#include "jobs/judge/package/case_files.h"
#include "jobs/judge/package/metadata.h"
#include "jobs/judge/package/path_pattern.h"
#include "jobs/judge/package/subtasks.h"

namespace stockade::judge {
namespace {

constexpr size_t most_tests = 10'000;

Result<std::string> text_at(const XmlElement& parent, std::string_view name) {
  const XmlElement* found = parent.first(name);
  if (found == nullptr) return invalid("line {}: <{}> has no <{}>", parent.line, parent.name, name);
  return std::string(trim(found->text));
}

Result<uint64_t> number_at(const XmlElement& parent, std::string_view name) {
  const std::string text = TRY(text_at(parent, name));
  if (const auto number = to_number(text)) return *number;
  return invalid("line {}: {}: '{}' is not a whole number", parent.first(name)->line, name, text);
}

Result<std::optional<double>> points_of(const XmlElement& element) {
  const std::string text = element.attribute("points");
  if (text.empty()) return std::nullopt;
  const auto points = parse_decimal(text);
  if (!points || *points < 0) return invalid("line {}: '{}' is not a number of points", element.line, text);
  return points;
}

// Polygon judges by the one named "tests". The others, such as "pretests", are for other purposes.
Result<const XmlElement*> main_testset(const XmlElement& root) {
  const auto testsets = root.all("judging/testset");
  for (const XmlElement* testset : testsets) {
    if (testsets.size() == 1 || testset->attribute("name") == "tests") return testset;
  }
  return invalid("there is no <testset> named tests in <judging>");
}

Result<std::string> file_for_stream(const XmlElement& judging, std::string_view key,
                                    std::string_view stream) {
  std::string name = judging.attribute(key);
  if (name.empty() || name == stream) return "";
  if (!is_plain_name(name) || mentions(name, '/'))
    return invalid("line {}: {}: '{}' is not the name of a file", judging.line, key, name);
  return name;
}

Result<void> read_judging(const XmlElement& root, const XmlElement& testset, Problem& problem) {
  const XmlElement& judging = *root.first("judging");
  if (const std::string runs = judging.attribute("run-count"); !runs.empty() && runs != "1")
    return unsupported("line {}: run-count=\"{}\"", judging.line, runs);
  for (const XmlElement* tag : root.all("tags/tag")) {
    if (tag->attribute("value") == "run-twice") return unsupported("line {}: run-twice", tag->line);
  }
  problem.input_file = TRY(file_for_stream(judging, "input-file", "stdin"));
  problem.output_file = TRY(file_for_stream(judging, "output-file", "stdout"));
  const bool is_percent = judging.attribute("treat-points-from-checker-as-percent") == "true";
  problem.convention = is_percent ? Convention::polygon_percent : Convention::polygon;
  TRY(set_generous_limits(problem));
  TRY(with_context("time-limit",
                   problem.limits.set(Limit::cpu_time, str("{}ms", TRY(number_at(testset, "time-limit"))))));
  return with_context("memory-limit",
                      problem.limits.set(Limit::memory, str("{}", TRY(number_at(testset, "memory-limit")))));
}

class TestsetReader {
 public:
  TestsetReader(Package& package, const XmlElement& testset) : package_(&package), testset_(&testset) {}

  Result<void> read() {
    const auto tests = testset_->all("tests/test");
    const uint64_t count = TRY(number_at(*testset_, "test-count"));
    if (count == 0 || count > most_tests) return invalid("test-count: it must be from 1 to {}", most_tests);
    if (!tests.empty() && tests.size() != count)
      return invalid("test-count is {}, but {} tests are listed", count, tests.size());
    input_pattern_ = TRY(text_at(*testset_, "input-path-pattern"));
    answer_pattern_ = TRY(text_at(*testset_, "answer-path-pattern"));
    const XmlElement unlisted{.line = testset_->line};
    for (size_t i = 0; i < count; ++i) TRY(add_test(tests.empty() ? unlisted : *tests[i], i + 1));
    for (const XmlElement* group : testset_->all("groups/group")) TRY(read_group(*group));
    choose_meaning_of_points();
    return add_subtasks(package_->problem, std::move(subtasks_));
  }

 private:
  Result<Subtask*> subtask_named(const std::string& name) {
    const auto found = std::ranges::find(subtasks_, name, &Subtask::name);
    if (found != subtasks_.end()) return &*found;
    if (subtasks_.size() == most_subtasks) return invalid("there are more than {} groups", most_subtasks);
    return &subtasks_.emplace_back(Subtask{name});
  }

  Result<void> add_test(const XmlElement& test, size_t number) {
    const std::string group = test.attribute("group");
    const auto points = TRY(points_of(test));
    package_->problem.scoring |= points.has_value();
    Case added{.name = str("{}{}{}", group, group.empty() ? "" : "/", number), .points = points.value_or(0)};
    TRY(with_context(str("test {}", number), find_files(test, number, added)));
    TRY(subtask_named(group))->cases.push_back(std::move(added));
    return {};
  }

  // Polygon's standard package has neither the generated inputs nor any answers.
  Result<void> find_files(const XmlElement& test, size_t number, Case& added) const {
    const std::string input = TRY(path_in(package_->folder, TRY(numbered_path(input_pattern_, number))));
    const std::string answer = TRY(path_in(package_->folder, TRY(numbered_path(answer_pattern_, number))));
    Recipes::Recipe recipe;
    if (!TRY(checked_lstat(input))) recipe = {words_in({test.attribute("cmd")}), test.attribute("from-file")};
    if (recipe.generator.empty()) added.input = TRY(data_file(*package_, input));
    // An answer belongs to the input that Polygon made, and a generator may make another one here.
    if (!recipe.generator.empty() || !TRY(checked_lstat(answer))) {
      package_->recipes.by_case[added.name] = std::move(recipe);
    } else {
      added.answer = TRY(data_file(*package_, answer));
    }
    return {};
  }

  Result<void> read_group(const XmlElement& group) {
    const std::string name = group.attribute("name");
    if (name.empty()) return invalid("line {}: the group has no name", group.line);
    Subtask& subtask = *TRY(subtask_named(name));
    for (const XmlElement* needed : group.all("dependencies/dependency"))
      subtask.rules.needs.push_back(needed->attribute("group"));
    const auto stated = TRY(points_of(group));
    double sum = 0;
    for (const Case& each : subtask.cases) sum += each.points;
    const std::string policy = group.attribute("points-policy");
    if (policy == "complete-group") {
      package_->problem.scoring |= stated.has_value();
      subtask.rules.aggregate = Aggregate::min;
      subtask.rules.stop_when_decided = true;
      for (Case& each : subtask.cases) each.points = stated.value_or(sum);
    } else if (!policy.empty() && policy != "each-test") {
      return unsupported("line {}: points-policy=\"{}\"", group.line, policy);
    } else if (sum == 0 && stated > 0) {
      return invalid("line {}: the group scores each test, and its tests have no points", group.line);
    }
    return {};
  }

  // Where points are on and every test has 0, they can only come from the checker, and have no maximum.
  void choose_meaning_of_points() {
    const Problem& problem = package_->problem;
    const bool has_maximum = std::ranges::any_of(subtasks_, [](const Subtask& subtask) {
      return std::ranges::any_of(subtask.cases, [](const Case& each) { return each.points > 0; });
    });
    const bool is_unbounded = !has_maximum && problem.convention == Convention::polygon;
    const ScoreFile with_points = is_unbounded ? ScoreFile::optional : ScoreFile::bounded;
    for (Subtask& subtask : subtasks_) {
      if (!problem.scoring) subtask.rules = {};  // so that every case is run
      for (Case& each : subtask.cases) each.score_file = problem.scoring ? with_points : ScoreFile::forbidden;
    }
  }

  Package* package_;
  const XmlElement* testset_;
  std::string input_pattern_;
  std::string answer_pattern_;
  std::vector<Subtask> subtasks_;
};

Result<void> read_problem_xml(Package& package, const XmlElement& root, const Catalog& catalog) {
  if (root.name != "problem") return invalid("its root is <{}>, and Polygon's is <problem>", root.name);
  const XmlElement& testset = *TRY(main_testset(root));
  TRY(read_judging(root, testset, package.problem));
  TRY(read_polygon_programs(package, root, catalog));
  TRY(TestsetReader(package, testset).read());
  return read_recipe_programs(package, root, catalog);
}

}  // namespace

Result<void> read_polygon_package(Package& package, const Catalog& catalog) {
  const std::string path = package / "problem.xml";
  return with_context(path, read_problem_xml(package, TRY(load_xml(path)), catalog));
}

}  // namespace stockade::judge
