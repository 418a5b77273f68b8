#include "policy/policy.h"

namespace stockade {

std::vector<std::string> scratch_folders(const Policy& policy) {
  std::vector<std::string> folders = policy.other_scratch;
  folders.insert(folders.begin(), policy.workspace);
  return folders;
}

std::vector<std::string> environment_for(const Policy& policy, const Limits& limits) {
  std::vector<std::string> environment{
      str("PATH={}", default_path),
      "HOME=" + policy.workspace,
      "LANG=C.UTF-8",
      // OpenBLAS, MKL and OpenMP would start a thread for each processor of the host, past the process limit.
      str("OMP_NUM_THREADS={}", std::min((limits.millicpus + 999) / 1000, limits.processes)),
  };
  for (const std::string& variable : policy.environment) {
    const std::string_view key = std::string_view(variable).substr(0, variable.find('=') + 1);
    std::erase_if(environment, [&](const std::string& earlier) { return earlier.starts_with(key); });
    environment.push_back(variable);
  }
  return environment;
}

}  // namespace stockade
