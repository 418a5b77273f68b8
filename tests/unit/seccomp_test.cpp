#include <linux/filter.h>
#include <linux/seccomp.h>
#include <rapidcheck.h>

#include <cstring>

#include "box/seccomp/profile.h"
#include "support/checks.h"

namespace stockade::test {
namespace {

// As much of classic BPF as a range search uses. Nothing, if the program falls off its end.
std::optional<uint32_t> evaluate(const std::string& bytes, uint32_t arch, uint32_t call) {
  std::vector<sock_filter> program(bytes.size() / sizeof(sock_filter));
  std::ranges::copy(bytes, reinterpret_cast<char*>(program.data()));
  uint32_t value = 0;
  size_t at = 0;
  for (; at < program.size(); ++at) {
    const sock_filter& step = program[at];
    switch (step.code) {
      case BPF_LD | BPF_W | BPF_ABS: value = step.k == offsetof(seccomp_data, arch) ? arch : call; break;
      case BPF_JMP | BPF_JA: at += step.k; break;
      case BPF_JMP | BPF_JEQ: at += value == step.k ? step.jt : step.jf; break;
      case BPF_JMP | BPF_JGE: at += value >= step.k ? step.jt : step.jf; break;
      case BPF_RET: return step.k;
      default: throw std::runtime_error("an unknown instruction");
    }
  }
  if (at != program.size()) throw std::runtime_error("a jump past the end");
  return std::nullopt;
}

TEST(Seccomp, RangeSearchAgreesWithItsTable) {
  EXPECT_TRUE(rc::check([](const std::map<uint8_t, bool>& table) {
    constexpr uint32_t arch = 42;
    const std::map<uint32_t, uint32_t> verdicts(table.begin(), table.end());
    const std::string program = compile_ranges(verdicts, arch);
    RC_PRE(!program.empty());
    for (uint32_t call = 0; call < 300; ++call) {
      const auto expected = verdicts.contains(call) ? std::optional(verdicts.at(call)) : std::nullopt;
      if (evaluate(program, arch, call) != expected || evaluate(program, arch + 1, call)) return false;
    }
    return true;
  }));
}

TEST(Seccomp, ProfileThatGuardsNothingOrAllowsNothingIsRefused) {
  EXPECT_TRUE(compile_profile(
      R"({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["ptrace"], "action": "SCMP_ACT_ERRNO"}]})"));
  for (const char* profile :
       {"", "[]", "{}", R"({"defaultAction": "SCMP_ACT_ALLOW"})", R"({"defaultAction": "SCMP_ACT_ERRNO"})",
        R"({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["ptrace"], "action": "REFUSE"}]})",
        R"({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": 3})"})
    EXPECT_FALSE(compile_profile(profile)) << profile;
}

}  // namespace
}  // namespace stockade::test
