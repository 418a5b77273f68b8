#include "jobs/trial/workspace/protection.h"

#include <fnmatch.h>

#include <ranges>

#include "base/enum_names.h"

namespace stockade::trial {
namespace {

// Files that a test runner loads by itself, and modules that would replace the runner under `python -m`.
constexpr auto runner_hooks =
    names("**/sitecustomize.py*", "**/usercustomize.py*", "sitecustomize", "usercustomize", "pytest",
          "pytest.py*", "_pytest", "pluggy", "pluggy.py*", "unittest", "unittest.py*", "jest.config.*",
          "jest.setup.*", "vitest.config.*", "vitest.setup.*", ".mocharc*", ".rspec", "phpunit.xml*");

bool name_matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// The places in a pattern that a path has reached. One past its end stands for a match, which then lasts.
using Places = std::vector<size_t>;

void add_place(const Words& pattern, size_t place, Places& places) {
  if (contains(places, place)) return;
  places.push_back(place);
  if (place < pattern.size() && pattern[place] == "**") add_place(pattern, place + 1, places);
}

Places after_name(const Words& pattern, const Places& before, const std::string& name) {
  Places places;
  for (const size_t place : before) {
    if (place == pattern.size() || pattern[place] == "**") {
      add_place(pattern, place, places);
    } else if (name_matches(pattern[place], name)) {
      add_place(pattern, place + 1, places);
    }
  }
  return places;
}

Words parts_of(std::string_view path) {
  const auto parts = split(path, '/');
  return {parts.begin(), parts.end()};
}

}  // namespace

Protection::Protection(const Words& patterns) {
  const auto add = [&](std::string_view pattern) {
    const bool exempts = pattern.starts_with('!');
    rules_.push_back({parts_of(pattern.substr(exempts ? 1 : 0)), exempts});
  };
  std::ranges::for_each(runner_hooks, add);
  std::ranges::for_each(patterns, add);
}

Protection::Ruling Protection::ruling_on(std::string_view path) const {
  if (levels_.empty()) {
    Level& top = levels_.emplace_back();
    for (const Rule& rule : rules_) add_place(rule.parts, 0, top.places.emplace_back(&rule, Places()).second);
  }
  const std::string whole = str("{}/", path);
  while (!whole.starts_with(std::string_view(last_path_).substr(0, levels_.back().size))) levels_.pop_back();
  last_path_ = whole;
  for (size_t start = 0; (start = levels_.back().size) < whole.size();) {
    Level next{.size = whole.find('/', start) + 1};
    const std::string name = whole.substr(start, next.size - 1 - start);
    for (const auto& [rule, before] : levels_.back().places) {
      if (Places places = after_name(rule->parts, before, name); !places.empty())
        next.places.emplace_back(rule, std::move(places));
    }
    levels_.push_back(std::move(next));
  }
  for (const auto& [rule, places] : levels_.back().places | std::views::reverse) {
    if (contains(places, rule->parts.size())) return rule->exempts ? Ruling::exempt : Ruling::covered;
  }
  return Ruling::none;
}

// A leading ** matches the files where they really are, too.
bool Protection::lies_on_the_way(std::string_view path) const {
  const Words parts = parts_of(path);
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    if (rule.exempts || rule.parts.size() <= parts.size() || rule.parts.front() == "**") return false;
    return std::ranges::equal(std::span(rule.parts).first(parts.size()), parts, name_matches);
  });
}

}  // namespace stockade::trial
