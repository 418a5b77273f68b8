// Steps that use time, memory, processes and disk.
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/file.h"
#include "probe/probe.h"
#include "protocol/link.h"

namespace stockade::probe {
namespace {

Duration cpu_clock(clockid_t clock) {
  timespec now{};
  std::ignore = clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
}

void spin_for(Duration time) {
  for (const Duration end = cpu_clock(CLOCK_THREAD_CPUTIME_ID) + time;
       cpu_clock(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int i = 0; i < 10'000; ++i) asm volatile("");
  }
}

bool map(Bytes size, int sharing, bool touch) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return false;
  for (Bytes at = 0; touch && at < size; at += 4_KiB) static_cast<volatile char*>(memory)[at] = 1;
  return true;
}

[[gnu::noinline]] int recurse(Bytes left) {
  std::array<volatile char, 4_KiB> frame;
  frame[0] = 1;
  return left < frame.size() ? 0 : recurse(left - frame.size()) + frame[0];
}

// Makes `count` children that each run `work`, and tells whether it could make them all.
bool spawn(long count, auto work) {
  for (long i = 0; i < count; ++i) {
    const pid_t child = fork();
    if (child < 0) return false;
    if (child == 0) {
      work();
      _exit(0);
    }
  }
  return true;
}

bool count_forks(const Arguments& args) {
  long made = 0;
  while (made < args.number(0) && spawn(1, [] { sleep(20); })) ++made;
  return say(str("{}", made));
}

bool wait_for_children() {
  while (wait(nullptr) > 0) {
  }
  return true;
}

bool write_file(const std::string& path, Bytes size) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT, AT_FDCWD, 0644).value_or(Fd());
  const std::string block(64_KiB, 'x');
  for (Bytes done = 0; done < size; done += block.size()) {
    if (!write_all(file.get(), std::string_view(block).substr(0, size - done))) return false;
  }
  return static_cast<bool>(file);
}

bool read_through(const Arguments& args) {
  const Fd file = open_file(args.text(0), O_RDONLY).value_or(Fd());
  std::array<char, 64_KiB> buffer;
  Bytes total = 0;
  for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) > 0;)
    total += static_cast<Bytes>(size);
  return say(str("{}", total));
}

// Drops a file from the page cache.
bool evict(const Arguments& args) {
  const Fd file = open_file(args.text(0), O_RDONLY).value_or(Fd());
  return fsync(file.get()) == 0 && posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED) == 0;
}

bool write_files(const Arguments& args) {
  for (long i = 0; i < args.number(0); ++i) {
    if (!write_file(str("file-{}", i), args.size(1))) return false;
  }
  return true;
}

bool dig(const Arguments& args) {
  const Fd start = open_folder(".").value();
  for (long i = 0; i < args.number(0); ++i) {
    if (mkdir("deep", 0755) != 0 || chdir("deep") != 0) return false;
  }
  return fchdir(start.get()) == 0;
}

bool start_threads(const Arguments& args) {
  for (long i = 0; i < args.number(0); ++i) {
    pthread_t thread{};
    const auto idle = [](void*) -> void* {
      sleep(60);
      return nullptr;
    };
    if (pthread_create(&thread, nullptr, idle, nullptr) != 0) return false;
  }
  return true;
}

// Children that the kernel reaps, so that no parent is told of their CPU time.
bool spin_unseen(const Arguments& args) {
  std::ignore = std::signal(SIGCHLD, SIG_IGN);
  for (long i = 0; i < args.number(0); ++i) {
    if (!spawn(1, [&] { spin_for(args.time(1)); }) || !wait_for_children()) return false;
  }
  return true;
}

// Uses CPU time, and moves to the next processor after each millisecond of it.
bool wander(const Arguments& args) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (size_t cpu = 0; cpu_clock(CLOCK_PROCESS_CPUTIME_ID) < args.time(0); cpu = (cpu + 1) % CPU_SETSIZE) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    spin_for(1ms);
  }
  return true;
}

// Works and rests at random, for a time on the clock, which may be longer than a probe's usual life.
bool fidget(const Arguments& args) {
  alarm(0);
  std::minstd_rand chance(static_cast<unsigned>(getpid()));
  for (const auto end = Clock::now() + args.time(0); Clock::now() < end;) {
    spin_for(1ms * (chance() % 20));
    std::this_thread::sleep_for(1ms * (chance() % 10));
  }
  return true;
}

// hide-files HOW COUNT SIZE TIME: writes files, and keeps each without a name or a descriptor. `map` maps all
// of it, `map-page` only its first page, and `send` leaves it in a socket.
bool hide_files(const Arguments& args) {
  const std::string_view how = args.text(0);
  const auto [sender, receiver] = make_socket_pair().value();
  for (long i = 0; i < args.number(1); ++i) {
    if (!write_file("hidden", args.size(2))) return false;
    const Fd file = open_file("hidden", O_RDONLY).value();
    if (how == "send") {
      if (!Link(duplicate(sender.get()).value(), Link::Peer::trusted)
               .send_with(Ready{}, std::array{file.get()}))
        return false;
    } else if (mmap(nullptr, how == "map" ? args.size(2) : 1, PROT_READ, MAP_SHARED, file.get(), 0) ==
               MAP_FAILED) {
      return false;
    }
    unlink("hidden");
  }
  std::this_thread::sleep_for(args.time(3));
  return true;
}

// Prints a line after each file.
bool allocate_files(const Arguments& args) {
  for (long i = 0; i < args.number(0); ++i) {
    const Fd file = open_file(str("file-{}", i), O_WRONLY | O_CREAT, AT_FDCWD, 0644).value();
    if (fallocate(file.get(), 0, 0, static_cast<off_t>(args.size(1))) != 0 || !say("")) return false;
  }
  return true;
}

bool count_terminals(const Arguments& args) {
  long opened = 0;
  while (opened < args.number(0) && posix_openpt(O_RDWR | O_NOCTTY) >= 0) ++opened;
  return say(str("{}", opened));
}

bool show_rlimits(const Arguments& /*args*/) {
  return std::ranges::all_of(
      std::array{RLIMIT_STACK, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_CORE}, [](auto resource) {
        rlimit limit{};
        return getrlimit(resource, &limit) == 0 && say(str("{} {}", limit.rlim_cur, limit.rlim_max));
      });
}

bool show_processors(const Arguments& /*args*/) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<std::string> cpus;
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(str("{}", cpu));
  }
  return say(join(cpus, ","));
}

bool widen_affinity(const Arguments& /*args*/) {
  cpu_set_t all{};
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &all);
  return sched_setaffinity(0, sizeof all, &all) == 0;
}

}  // namespace

Steps resource_steps() {
  using Args = const Arguments&;
  return {
      {"exit", [](Args args) -> bool { _exit(static_cast<int>(args.number(0))); }},
      {"raise", [](Args args) { return raise(static_cast<int>(args.number(0))) == 0; }},
      {"ignore", [](Args args) { return std::signal(static_cast<int>(args.number(0)), SIG_IGN) != SIG_ERR; }},
      {"sleep", [](Args args) { return std::this_thread::sleep_for(args.time(0)), true; }},
      {"spin", [](Args args) { return spin_for(args.time(0)), true; }},
      {"spin-children",
       [](Args args) {
         return spawn(args.number(0), [&] { spin_for(args.time(1)); }) && wait_for_children();
       }},
      {"wander", wander},
      {"fidget", fidget},
      {"hide-files", hide_files},
      {"allocate-files", allocate_files},
      {"count-terminals", count_terminals},
      {"memfd",
       [](Args args) { return ftruncate(memfd_create("huge", 0), static_cast<off_t>(args.size(0))) == 0; }},
      {"spin-unseen", spin_unseen},
      {"touch", [](Args args) { return map(args.size(0), MAP_PRIVATE, true); }},
      {"touch-shared", [](Args args) { return map(args.size(0), MAP_SHARED, true); }},
      {"touch-children",
       [](Args args) {
         const auto hold = [&] {
           map(args.size(1), MAP_PRIVATE, true), std::this_thread::sleep_for(args.time(2));
         };
         return spawn(args.number(0), hold) && wait_for_children();
       }},
      {"reserve", [](Args args) { return map(args.size(0), MAP_PRIVATE, false); }},
      {"recurse", [](Args args) { return recurse(args.size(0)) > 0; }},
      {"fork", [](Args args) { return spawn(args.number(0), [] { sleep(20); }); }},
      {"try-fork", [](Args args) { return spawn(args.number(0), [] { sleep(20); }), true; }},
      {"count-forks", count_forks},
      {"threads", start_threads},
      {"write", [](Args args) { return write_file(args.text(0), args.size(1)); }},
      {"try-write", [](Args args) { return write_file(args.text(0), args.size(1)), true; }},
      {"write-files", write_files},
      {"read", read_through},
      {"evict", evict},
      {"dig", dig},
      {"widen-affinity", widen_affinity},
      {"show-rlimits", show_rlimits},
      {"show-processors", show_processors},
      {"show-address", [](Args args) { return say(str("{}", static_cast<const void*>(&args))); }},
      {"show-cpu-time", [](Args) { return say(str("{}", cpu_clock(CLOCK_PROCESS_CPUTIME_ID).count())); }},
      {"show-status",
       [](Args args) {
         return say(str(
             "{}", keyed_number(read_setting(str("/proc/{}/status", args.text(0))), args.text(1)).value()));
       }},
  };
}

}  // namespace stockade::probe
