// Each system call that sets a box up fails in turn. Only the full matrix tries every one.
#include "support/json.h"
#include "support/test_cgroup.h"

namespace stockade::test {
namespace {

// All that confines a program, as it sees it.
constexpr std::string_view portrait = R"(cd /proc/self
  cat limits oom_score_adj cgroup ../net/dev ../sys/kernel/hostname ../cmdline ../keys
  cut -d ' ' -f 2,3 mounts; grep -c ' ro,' mounts; ls fd / /etc/ /dev; cat /etc/hosts
  grep -E '^(Umask|Groups|Cap|NoNew|Seccomp|NSpid|Cpus_allowed_list)' status; grep -cP '^[UG]id:\t0' status
  ls ../1/fd ../1/root 2>&1; grep -E '^(Cap|NoNew)' ../1/status; echo shared >/shared/file; cat /shared/file)";

class Sabotage : public testing::TestWithParam<int> {
 protected:
  Sabotage() {
    folder_.write("config.toml", str("state_folder = '{}'", state_.path()));
    folder_.write("shared/portrait", portrait);
  }

  Printed run(int task, int call) const {
    return group_.sh(
        folder_,
        str("exec timeout 30 stockade-saboteur {} {} {} stockade run --config config.toml --result - "
            "--scratch disk --wall-time 100s --rw shared:/shared -- /bin/sh /shared/portrait",
            task, call, GetParam()));
  }

  static std::string said(const Printed& printed) {
    return printed.out.substr(0, printed.out.rfind("{\"status\""));
  }

  Folder folder_;
  Folder state_;
  TestCgroup group_;
};

TEST_P(Sabotage, EndsInAFaultOfTheHostOrChangesNothingAsRoot) {
  NEEDS(is_root(), "root, to trace a box");
  const Printed whole = run(0, 0);
  ASSERT_THAT(whole, HasStatus("ok"));
  ASSERT_THAT(said(whole), HasSubstr("Seccomp:\t2"));

  constexpr int tasks = 5;  // the launcher, its thread, the holder of an ID map, the warden and the program
  const int step = setting("STOCKADE_TEST_ALL").empty() ? 5 : 1;
  int refusals = 0;
  for (int task = 1; task <= tasks; ++task) {
    for (int call = 1 + (GetParam() % step);; call += step) {
      const Printed printed = run(task, call);
      if (printed.err.find("sabotaged") == std::string::npos) break;
      SCOPED_TRACE(str("task {}, call {}: {}", task, call, printed.err));
      ASSERT_EQ(printed.code, 0) << "it hangs";
      const bool refused = said(printed).empty();
      refusals += refused ? 1 : 0;
      EXPECT_EQ(text_at(printed.json(), "/blame"), refused ? "infrastructure" : "none");
      EXPECT_EQ(said(printed), refused ? "" : said(whole));
      EXPECT_THAT(group_.children(), IsEmpty());
      EXPECT_THAT(must(list_folder(state_.open().get())), IsEmpty());
    }
  }
  EXPECT_GT(refusals, 200 / step);
}

INSTANTIATE_TEST_SUITE_P(, Sabotage, testing::Values(ENOMEM, EIO),
                         [](const auto& each) { return std::string(strerrorname_np(each.param)); });

}  // namespace
}  // namespace stockade::test
