// The two folders of a trial on the host.
#pragma once

#include "base/temporary_folder.h"

namespace stockade::trial {

// A temporary folder that starts with an empty workspace.
Result<std::unique_ptr<TemporaryFolder>> make_work_folder(const std::string& state_folder);

// Locked for as long as this lives.
class OutFolder {
 public:
  // What an earlier trial left moves to earlier/N. Files that no trial made are never replaced.
  static Result<OutFolder> open(const std::string& path);

  const std::string& path() const { return path_; }

  // The file appears whole, or not at all.
  Result<void> write(std::string_view name, std::string_view content) const;

 private:
  Result<void> move_earlier_trial() const;

  Fd folder_;
  std::string path_;
};

constexpr std::string_view report_file = "report.json";

// Whether it is the output folder of a trial.
bool has_trial_report(const std::string& folder);

// In the output folder, and in any other that holds an agent's work.
constexpr std::string_view workspace_part = "workspace";
constexpr std::string_view replaced_part = "replaced";
constexpr std::string_view agent_part = "agent";
constexpr std::string_view logs_part = "logs";
constexpr std::string_view verifier_part = "verifier";
constexpr std::string_view artifacts_part = "artifacts";
constexpr std::string_view bundles_part = "bundles";

}  // namespace stockade::trial
