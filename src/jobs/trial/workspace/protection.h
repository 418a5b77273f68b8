// Which paths of a workspace are put back before grading.
#pragma once

#include "base/result.h"
#include "base/text.h"

namespace stockade::trial {

// A pattern is a path from the workspace, in which * ? [] match within a name and ** matches any number of
// folders. It covers all that is beneath what it matches. One that starts with ! exempts, and the last that
// matches decides. The hooks of the usual test runners come before the task's own.
class Protection : Immovable {
 public:
  explicit Protection(const Words& patterns);

  enum class Ruling : uint8_t { none, covered, exempt };
  Ruling ruling_on(std::string_view path) const;

  // Whether a link here could bring files to a protected path that a walk would never see.
  bool lies_on_the_way(std::string_view path) const;

 private:
  struct Rule {
    Words parts;
    bool exempts = false;
  };

  // How far each rule had got at one folder of the last path, for the rules that can still match. A walk then
  // costs one step for each entry, and nothing for the rules about other folders.
  struct Level {
    size_t size = 0;
    std::vector<std::pair<const Rule*, std::vector<size_t>>> places;
  };

  std::vector<Rule> rules_;
  mutable std::string last_path_;
  mutable std::vector<Level> levels_;
};

}  // namespace stockade::trial
