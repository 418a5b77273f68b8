// Each verdict, in each of the three main languages.
#include "judge/judging.h"

namespace stockade::test {
namespace {

// One program serves most verdicts: its input says what to do.
struct Samples {
  const char* language;
  const char* obedient;
  const char* broken;
};

constexpr std::array all_samples{Samples{"cpp", R"(#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
int main() {
  const int order = std::getchar();
  if (order == 'e') std::abort();
  if (order == 's') sleep(60);
  while (order == 't') asm volatile("");
  while (order == 'o') std::puts("more and more");
  for (int i = 0; order == 'm' && i < 1000; ++i) asm volatile("" : : "r"(std::memset(std::malloc(1 << 20), 1, 1 << 20)) : "memory");
  std::puts(order == 'a' ? "yes" : "no");
})",
                                         "int main() {\n  return missing;\n}"},
                                 Samples{"python", R"(import time
order = input()
if order == 'e': raise ValueError
if order == 's': time.sleep(60)
while order == 't': pass
while order == 'o': print('more and more')
if order == 'm': hoard = [b'x' * 2**20 for _ in range(1000)]
print('yes' if order == 'a' else 'no'))",
                                         "print(1)\ndef (missing:"},
                                 Samples{"java", R"(public class Obedient {
  public static void main(String[] arguments) throws Exception {
    int order = System.in.read();
    if (order == 'e') throw new IllegalStateException();
    if (order == 's') Thread.sleep(60000);
    while (order == 't');
    while (order == 'o') System.out.println("more and more".repeat(100));
    if (order == 'm') System.out.println(new byte[1000][1 << 20].length);
    System.out.println(order == 'a' ? "yes" : "no");
  }
})",
                                         "class Main {\n  int a = missing;\n}"}};

class Verdicts : public Judging, public testing::WithParamInterface<Samples> {
 protected:
  Printed run(std::string_view orders, std::string_view rest = "", Object more = {}) const {
    List cases;
    for (const char order : orders)
      cases.push_back(Object{{"stdin", str("{}\n", order)}, {"expected", "yes\n"}});
    return request(GetParam().language, GetParam().obedient,
                   str(R"({}"limits": {{"cpu_time": 1, "memory": "128M", "output": "100K"}}, "cases": {})",
                       rest, boost::json::serialize(cases)),
                   std::move(more));
  }
};
INSTANTIATE_TEST_SUITE_P(In, Verdicts, testing::ValuesIn(all_samples),
                         [](const auto& test) { return test.param.language; });

TEST_P(Verdicts, Accepted) {
  EXPECT_THAT(run("aa"), AllOf(Prints(testing::_), HasVerdict("accepted"), Reports("/score", "1.0"),
                               Reports("/blame", "none"), Reports("/compile/status", "ok"),
                               Reports("/cases/1/name", "2"), Reports("/cases/1/outcome/stdout", "yes\n")));
}

TEST_P(Verdicts, EachFailureOfACase) {
  EXPECT_THAT(
      run("awetsmoa"),
      AllOf(
          HasVerdicts(
              "accepted wrong_answer runtime_error time_limit time_limit memory_limit output_limit accepted"),
          Fails(1, ""), HasVerdict("wrong_answer"), Reports("/score", "0.25"), Reports("/blame", "program"),
          Reports("/cases/1/message", "line 1, column 1: expected 'yes', got 'no'")));
}

TEST_P(Verdicts, SkippedAfterTheFirstFailure) {
  EXPECT_THAT(
      run("aeaa", R"("stop_on_failure": true, )"),
      AllOf(HasVerdicts("accepted runtime_error skipped skipped"), Reports("/cases/2/outcome", "null")));
}

TEST_P(Verdicts, CompileError) {
  EXPECT_THAT(
      request(GetParam().language, GetParam().broken),
      AllOf(Fails(1, ""), HasVerdict("compile_error"), HasVerdicts("skipped"), Reports("/score", "0.0"),
            Reports("/blame", "program"),
            Reports("/compile/stderr", AllOf(HasSubstr("missing"), testing::ContainsRegex("(:|line )2")))));
}

TEST_P(Verdicts, JudgeError) {
  EXPECT_THAT(
      run("aa", "", helper("checker", "1 / 0")),
      AllOf(Fails(2, "ZeroDivisionError"), IsUnscored("judge_error", "checker_failed", "exited with 1"),
            HasVerdicts("judge_error skipped")));
}

TEST_P(Verdicts, Rejected) {
  EXPECT_THAT(run("aa", R"("compare": {"mode": "fuzzy"}, )"),
              AllOf(Fails(2, "mode"), IsUnscored("rejected", "invalid_request", "fuzzy"),
                    HasVerdicts("skipped skipped")));
}

TEST_P(Verdicts, SandboxErrorWithNoToolchain) {
  write("empty/usr/bin/nothing", "");
  EXPECT_THAT(
      request(GetParam().language, GetParam().obedient, "", {}, "--rootfs empty"),
      AllOf(Fails(3, "toolchain"), IsUnscored("sandbox_error", "toolchain_missing", "no such command"),
            Reports("/blame", "infrastructure")));
}

}  // namespace
}  // namespace stockade::test
