#include "support/host.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "base/path.h"
#include "base/poll.h"
#include "base/tree.h"
#include "formats/exact_json.h"

namespace stockade::test {

boost::json::value Printed::json() const {
  const auto lines = split(out, '\n');
  if (lines.empty()) throw std::runtime_error("nothing was printed, but for this: " + err);
  return must(parse_exact(lines.back()));
}

std::ostream& operator<<(std::ostream& stream, const Printed& printed) {
  return stream << "exit " << printed.code << "\nstdout: " << printed.out.substr(0, 4_KiB)
                << "\nstderr: " << printed.err.substr(0, 4_KiB);
}

Folder::Folder() : path_(str("/tmp/test-of-stockade-{}", random_name())) {
  must(sys(mkdir(path_.c_str(), 0755), "make {}", path_));
}

Folder::~Folder() {
  if (const auto folder = open_folder(path_)) best_effort(empty_folder(folder->get()));
  rmdir(path_.c_str());
}

std::string Folder::write(std::string_view name, std::string_view content, mode_t mode) const {
  std::string path = *this / name;
  std::filesystem::create_directories(parent_of(path));
  std::filesystem::remove(path);
  must(create_file(path, content, AT_FDCWD, mode));
  return path;
}

Process Folder::start(const std::string& script, int output, int error) const {
  std::vector environment{str("PATH={}:{}:/usr/sbin:/sbin", must(own_folder()), setting("PATH")),
                          "PROBE=" + probe_path(), "HOME=" + path_, std::string("LANG=C.UTF-8")};
  for (const char* name : {"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"}) {
    if (!setting(name).empty()) environment.push_back(str("{}={}", name, setting(name)));
  }
  return must(Process::spawn({.arguments = {"bash", "--norc", "-c", str("cd {} || exit\n{}", path_, script)},
                              .environment = std::move(environment),
                              .output = output,
                              .error = error}));
}

Printed Folder::sh(const std::string& script) const {
  const auto capture = [] {
    Fd file = must(own(memfd_create("printed", MFD_CLOEXEC), "make a file"));
    must(sys(fcntl(file.get(), F_SETFL, O_APPEND), "append"));
    return file;
  };
  const auto text = [](const Fd& file) { return must(read_file(str("/proc/self/fd/{}", file.get()))); };
  const Fd out = capture();
  const Fd err = capture();
  Process shell = start(script, out.get(), err.get());
  if (!ready_within(10min, shell.exited())) throw std::runtime_error("this hangs: " + script);
  const int status = shell.wait();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text(out), text(err)};
}

std::string probe_path() { return must(own_folder()) + "/stockade-probe"; }

Printed unguarded(const std::string& steps) { return Folder().sh("exec $PROBE " + steps); }

int processes_with(std::string_view word) {
  int count = 0;
  for (const std::string& name : must(list_folder(must(open_folder("/proc")).get()))) {
    if (!to_number(name)) continue;
    const std::string arguments = read_file(str("/proc/{}/cmdline", name)).value_or("");
    if (std::ranges::count(split(arguments, '\0'), word) > 0) ++count;
  }
  return count;
}

bool is_root() { return geteuid() == 0; }

std::vector<uint32_t> own_processors() {
  cpu_set_t allowed{};
  must(sys(sched_getaffinity(0, sizeof allowed, &allowed), "list the processors"));
  std::vector<uint32_t> processors;
  for (uint32_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) processors.push_back(cpu);
  }
  return processors;
}

}  // namespace stockade::test
