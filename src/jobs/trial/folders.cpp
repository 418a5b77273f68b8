#include "jobs/trial/folders.h"

#include <sys/file.h>

#include <cstdio>

#include "base/new_file.h"
#include "base/path.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {

Result<std::unique_ptr<TemporaryFolder>> make_work_folder(const std::string& state_folder) {
  return TemporaryFolder::make(state_folder, workspace_part);
}

bool has_trial_report(const std::string& folder) {
  const std::string report = read_file(path_from(folder, report_file), AT_FDCWD, 1_GiB).value_or("");
  return report.starts_with(R"({"score": )") && mentions(report, R"("mock_calls": )");
}

Result<OutFolder> OutFolder::open(const std::string& path) {
  OutFolder out;
  out.folder_ = TRY(as_invalid(make_folder(path)));
  out.path_ = TRY(real_path(path));
  if (flock(out.folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return invalid("another trial is writing to {}", path);
  TRY(as_invalid(out.move_earlier_trial()));
  return out;
}

Result<void> OutFolder::move_earlier_trial() const {
  Words found;
  for (const std::string_view name : {workspace_part, replaced_part, agent_part, logs_part, verifier_part,
                                      artifacts_part, bundles_part, report_file}) {
    if (lstat_at(std::string(name), folder_.get())) found.emplace_back(name);
  }
  if (found.empty()) return {};
  if (!has_trial_report(path_))
    return invalid("{} has a {} that no trial made", path_, found.front())
        .advise("Name a new or empty folder.");
  size_t number = 1;
  while (lstat_at(str("earlier/{}", number), folder_.get())) ++number;
  const Fd earlier = TRY(descend(folder_.get(), str("earlier/{}", number), 0777));
  for (const std::string& name : found)
    TRY(sys(renameat(folder_.get(), name.c_str(), earlier.get(), name.c_str()), "move the earlier {}", name));
  return {};
}

Result<void> OutFolder::write(std::string_view name, std::string_view content) const {
  return replace_file(TRY(descend(folder_.get(), parent_of(name), 0777)), base_name(name), content);
}

}  // namespace stockade::trial
