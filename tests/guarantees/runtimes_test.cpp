// Real runtimes work under small limits, with no flags of their own.
#include "support/boxes.h"

namespace stockade::test {
namespace {

bool box_has(std::string_view check) { return run(shell(check), unhurried()).status == Status::ok; }

TEST(Runtimes, JavaStartsUnder256M) {
  NEEDS(box_has("command -v javac"), "a JDK");
  const Outcome outcome =
      run(shell("cat >Main.java; exec java Main.java"), unhurried({.memory = 256_MiB}),
          with_input("class Main { public static void main(String[] a) { System.out.print(6 * 7); } }"));
  EXPECT_THAT(outcome, Says("42"));
}

TEST(Runtimes, NodeStartsUnder256M) {
  NEEDS(box_has("command -v node"), "Node");
  EXPECT_THAT(run({"node", "-p", "6 * 7"}, unhurried({.memory = 256_MiB})), Says("42\n"));
}

TEST(Runtimes, PythonPoolWorksAndLeavesNoSharedMemory) {
  NEEDS(box_has("command -v python3"), "Python");
  ProbeBox box;
  EXPECT_THAT(box.run({"python3", "-c", "import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))"},
                      unhurried()),
              Says("[1, 2]\n"));
  EXPECT_THAT(box.run({"ls", "-A", "/dev/shm"}), Says(""));
}

// Left alone, its linear algebra starts a thread for each of the host's processors. So it must start none.
TEST(Runtimes, NumpyFitsItsThreadsToTheBox) {
  NEEDS(box_has("python3 -c 'import numpy'"), "numpy");
  const char* program =
      "import numpy, os; a = numpy.ones((200, 200)); a @ a; print(len(os.listdir('/proc/self/task')))";
  EXPECT_THAT(run({"python3", "-c", program}, unhurried({.processes = 8})), Says("1\n"));
}

TEST(Runtimes, JavaCollectsItsGarbageInTime) {
  NEEDS(box_has("command -v javac"), "a JDK");
  const char* program = R"(class Main { public static void main(String[] a) {
    byte[][] live = new byte[20_000][];
    for (int i = 0; i < 1_000_000; ++i) live[i % live.length] = new byte[1000];
    System.out.print("done"); } })";
  EXPECT_THAT(
      run(shell("cat >Main.java; exec java Main.java"), unhurried({.memory = 256_MiB}), with_input(program)),
      Says("done"));
}

TEST(Runtimes, NodeCollectsItsGarbageInTime) {
  NEEDS(box_has("command -v node"), "Node");
  const char* program = R"(const live = new Array(2500);
    for (let i = 0; i < 100000; ++i) live[i % live.length] = new Array(1000).fill(i);
    console.log('done'))";
  EXPECT_THAT(run({"node", "-e", program}, unhurried({.memory = 128_MiB})), Says("done\n"));
}

TEST(Runtimes, HaveTerminalsAndVarTmp) {
  NEEDS(box_has("command -v python3"), "Python");
  ProbeBox box;
  const char* program = R"(import os
master, slave = os.openpty()
os.write(master, b'typed\n')
print(os.read(slave, 9), os.listdir('/var/tmp'), open('/var/tmp/file', 'w').write('x')))";
  for (int round = 0; round < 2; ++round)
    EXPECT_THAT(box.run({"python3", "-c", program}, unhurried()), Says("b'typed\\n' [] 1\n"));
}

}  // namespace
}  // namespace stockade::test
