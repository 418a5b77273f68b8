// Cases on standard input, and what a submission can see of them.
#include <csignal>

#include "judge/judging.h"

namespace stockade::test {
namespace {

using Cases = Judging;

TEST_F(Cases, InputCanBeReadInEveryWay) {
  for (const char* way : {"input()", "sys.stdin.buffer.read()", "open(0).read()", "os.read(0, 100)",
                          "open('/dev/stdin').read()", "os.read(0, os.fstat(0).st_size)",
                          "mmap.mmap(0, 0, access=mmap.ACCESS_READ).read()"}) {
    EXPECT_THAT(request("python", str("import mmap, os, sys\nprint(sum(map(int, {}.split())))", way)),
                HasVerdict("accepted"))
        << way;
  }
}

TEST_F(Cases, EachStartsClean) {
  EXPECT_THAT(request("bash", "ls -A /box /tmp /program | wc -w; touch /box/a /tmp/b /program/c; true",
                      R"("cases": [{"expected": "4"}, {"expected": "4"}])"),
              HasVerdicts("accepted accepted"));
}

TEST_F(Cases, AnswersAreNotThereAtRunTimeOrCompileTime) {
  add_case("shown/problem/1", "", "31337\n");
  write("shown/decoy", "31337\n");
  const auto peek = [&](std::string_view file, std::string_view flags) {
    write("peek.sh", str("cat {} 2>/dev/null", *this / file));
    write("peek.c",
          str("#include <stdio.h>\nint main() {{ printf(\"%d\",\n#include \"{}\"\n); }}", *this / file));
    return text_at(judge(str("{} shown/problem peek.sh", flags)).json(), "/verdict") + ' ' +
           text_at(judge(str("{} shown/problem peek.c", flags)).json(), "/verdict");
  };
  ASSERT_EQ(peek("shown/decoy", "--ro $PWD/shown"), "accepted accepted");
  EXPECT_EQ(peek("shown/problem/1.ans", "--ro $PWD/shown"), "runtime_error compile_error");
  EXPECT_EQ(peek("shown/problem/1.ans", ""), "runtime_error compile_error");

  write("search.sh", "grep -rsah '3133[7]' /box /tmp /program /dev/shm /proc/[0-9]*/{cmdline,environ}; true");
  EXPECT_THAT(judge("shown/problem search.sh"), Reports("/cases/0/outcome/stdout", ""));
}

TEST_F(Cases, SubmissionsFolderCannotBringTheAnswersIn) {
  add_case("work/cases/1", "", "31337\n");
  write("work/main.sh", "cat cases/1.ans key");
  EXPECT_THAT(judge("work/cases work"), Reports("/cases/0/outcome/stdout", ""));
  ASSERT_THAT(sh("ln -s cases/1.ans work/key"), Prints(""));
  EXPECT_THAT(judge("work/cases work"), IsUnscored("rejected", "invalid_request", "key is a link"));
  EXPECT_THAT(judge("--rw work work/cases work/main.sh"), IsUnscored("rejected", "unsupported", "--rw"));
}

TEST_F(Cases, ComparisonFollowsTheRequest) {
  const auto verdict = [&](std::string_view compare) {
    return text_at(request("python", "print('Pi  3.1416')",
                           str(R"("compare": {{{}}}, "cases": [{{"expected": "PI 3.14159\n"}}])", compare))
                       .json(),
                   "/verdict");
  };
  EXPECT_EQ(verdict(R"("float_tolerance": 1e-4)"), "wrong_answer");
  EXPECT_EQ(verdict(R"("case_sensitive": false)"), "wrong_answer");
  EXPECT_EQ(verdict(R"("case_sensitive": false, "float_tolerance": 1e-4)"), "accepted");
  EXPECT_EQ(verdict(R"("case_sensitive": false, "float_tolerance": 1e-4, "mode": "exact")"), "wrong_answer");
}

TEST_F(Cases, FlagBeatsTheRequest) {
  EXPECT_THAT(request("python", adder, R"("limits": {"cpu_time": 3, "memory": "64M"})", {}, "--cpu-time 2"),
              AllOf(Reports("/limits/cpu_time", "2.0"), Reports("/limits/wall_time", "5.0"),
                    Reports("/limits/memory", "67108864")));
}

TEST_F(Cases, JobsChangeNothingInTheReport) {
  for (int n = 1; n <= 40; ++n)
    add_case(str("cases/{}", n), str("{} 0\n", n), str("{}\n", n == 9 || n == 30 ? 0 : n));
  write("add.sh", "read a b; echo $((a + b))");
  const auto verdicts = [&](std::string_view flags) {
    return sh(str("stockade judge --json {} cases add.sh | grep -oE '\"(name|verdict|score)\": [^,]*'",
                  flags))
        .out;
  };
  EXPECT_THAT(verdicts("--jobs 4"), AllOf(verdicts(""), HasSubstr("0.95")));
  EXPECT_THAT(verdicts("--jobs 4 --stop-on-failure"),
              AllOf(verdicts("--stop-on-failure"), HasSubstr("0.2\n")));
}

TEST_F(Cases, LargeOneLeavesOurMemoryFlat) {
  write("cat.sh", "exec cat");
  ASSERT_THAT(sh("mkdir big; yes 123456789 | head -c 100000000 >big/1.in; tr '\\n' ' ' <big/1.in >big/1.ans"),
              Prints(""));
  const char* measured = R"(python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' stockade judge --output 1G --cpu-time 60 big cat.sh)";
  EXPECT_THAT(to_number(trim(sh(measured).out)), testing::Optional(Le(32_MiB / 1_KiB)));
}

TEST_F(Cases, FilesAsPeopleSaveThemJudgeAsCleanOnes) {
  add_case("cases/clean", "ab\ncd\n", "2\n2\n");
  add_case("cases/crlf", "ab\r\ncd\r\n", "2\r\n2\r\n");
  add_case("cases/bom", "\xef\xbb\xbfxy\n",
           "\xef\xbb\xbf"
           "2\n");
  add_case("cases/unended", "ab\ncd", "2\n2");
  add_case("cases/utf16", std::string_view("\xff\xfex\0y\0\r\0\n\0", 10),
           std::string_view("\xff\xfe"
                            "2\0",
                            4));
  write("cases/Upper Case.IN", "ab\n");
  write("cases/Upper Case.OUT", "2\n");
  write("cases/._clean.in", "");
  write("-my solution.SH", "\xef\xbb\xbfwhile read line; do\r\n  echo ${#line}\r\ndone");
  write("Main.CPP",
        "\xef\xbb\xbf#include <iostream>\r\nint main() { for (std::string s; getline(std::cin, s);) "
        "std::cout << s.size() << '\\n'; }");
  write("answer (2).java",
        "\xef\xbb\xbfpackage a.b;\r\n// \xef\xf0\xe8 public class Decoy { static void main(String[] a) {} "
        "}\r\nclass "
        "Helper {}\r\n"
        "public class Lengths { public static void main(String[] a) {\r\n"
        "  new java.util.Scanner(System.in).useDelimiter(\"\\n\").forEachRemaining(s -> "
        "System.out.println(s.length())); } }");
  for (const char* file : {"./-my solution.SH", "Main.CPP", "answer (2).java"})
    EXPECT_THAT(judge(str("cases '{}'", file)),
                HasVerdicts("accepted accepted accepted accepted accepted accepted"))
        << file;
}

TEST_F(Cases, FolderStartsAtItsEntry) {
  add_case("cases/1", "", "data");
  write("work/start.py", "import helper");
  write("work/helper.py", "print(open('words.txt').read())");
  write("work/words.txt", "data");
  EXPECT_THAT(judge("cases work"), AllOf(HasVerdict("rejected"), Fails(2, "--entry")));
  EXPECT_THAT(judge("cases work --entry start.py"), HasVerdict("accepted"));
  write("script.txt", "print('data')");
  EXPECT_THAT(judge("cases script.txt"), AllOf(HasVerdict("rejected"), Fails(2, "--language")));
  EXPECT_THAT(judge("cases script.txt --language Python3"), HasVerdict("accepted"));
}

TEST_F(Cases, BadRequestsNameTheField) {
  for (const auto& [fields, named] : {std::pair(R"("cases": [])", "cases"),
                                      {R"("cases": [{"stdin": "1"}])", "cases[0]: expected"},
                                      {R"("cases": [{"stdin": 1, "expected": ""}])", "stdin"},
                                      {R"("limits": {"memory": "lots"})", "memory"},
                                      {R"("stop_on_falure": true)", "stop_on_falure"},
                                      {R"("compare": {"float_tolerance": -1})", "float_tolerance"},
                                      {"\n\noops", "line 3"}})
    EXPECT_THAT(request("python", adder, fields), AllOf(Fails(2, named), HasVerdict("rejected"))) << fields;
  write("lonely/1.in", "");
  EXPECT_THAT(judge("lonely request.json"), Fails(2, "1.ans"));
}

TEST_F(Cases, TableIsColouredOnlyOnATerminalAndShowsControlsAsText) {
  add_case("cases/1", "", "fine");
  write("rude.sh", R"(printf '\e[2Jout'; printf '\e]0;err\a' >&2)");
  const Printed plain = stockade("judge", "cases rude.sh");
  EXPECT_THAT(plain.out + plain.err, AllOf(testing::ContainsRegex("1 +wrong_answer +[0-9.]+s +[0-9.]+M"),
                                           HasSubstr("[2Jout"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(sh("TERM=xterm script -qec 'stockade judge cases rude.sh' /dev/null").out,
              AllOf(HasSubstr("\x1b[31mwrong_answer"), HasSubstr("case 1 of 1"), Not(HasSubstr("\x1b[2J")),
                    Not(HasSubstr("\x1b]"))));
}

TEST_F(Cases, InterruptionEndsEveryBox) {
  const std::string mark = random_name();
  for (const char* name : {"cases/1", "cases/2", "cases/3"}) add_case(name, "", "");
  write("slow.sh", str("exec -a {} sleep 100", mark));
  Process owner = start("exec stockade judge --json --jobs 2 --wall-time 200 cases slow.sh >report");
  ASSERT_TRUE(eventually([&] { return processes_with(mark) == 2; }));
  owner.signal(SIGTERM);
  owner.wait();
  EXPECT_EQ(processes_with(mark), 0);
  EXPECT_THAT(sh("cat report"), IsUnscored("rejected", "cancelled", "cancelled"));
}

}  // namespace
}  // namespace stockade::test
