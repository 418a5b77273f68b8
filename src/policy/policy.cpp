#include "policy/policy.h"

#include "base/process.h"

namespace stockade {

std::vector<std::string> scratch_folders(const Policy& policy) {
  std::vector<std::string> folders = policy.other_scratch;
  folders.insert(folders.begin(), policy.workspace);
  return folders;
}

std::vector<std::string> environment_for(const Policy& policy, const Limits& limits) {
  if (policy.bare) return policy.environment;
  std::vector<std::string> environment{
      str("PATH={}", default_path),
      "HOME=" + home_of(policy),
      "LANG=C.UTF-8",
      // OpenBLAS, MKL and OpenMP would start a thread for each processor of the host, past the process limit.
      str("OMP_NUM_THREADS={}", std::min((limits.millicpus + 999) / 1000, limits.processes)),
      // The leak check of AddressSanitizer needs ptrace, and fails the program without it.
      "LSAN_OPTIONS=detect_leaks=0",
  };
  set_variables(environment, policy.environment);
  return environment;
}

}  // namespace stockade
