#include "frontends/isolate/request.h"

#include <getopt.h>

namespace stockade::isolate {
namespace {

template <auto Field>
Result<void> turn_on(CommandLine& request, std::string_view /*value*/) {
  request.*Field = true;
  return {};
}

template <auto Field>
Result<void> text(CommandLine& request, std::string_view value) {
  if (value.empty()) return invalid("the name is empty");
  request.*Field = std::string(value);
  return {};
}

template <auto Field>
Result<void> count(CommandLine& request, std::string_view value) {
  request.*Field = static_cast<uint32_t>(TRY(parse_count(value)));
  return {};
}

Result<Bytes> parse_kibibytes(std::string_view value) {
  return TRY(parse_count(value, no_limits.memory / 1_KiB)) * 1_KiB;
}

template <auto Field>
Result<void> kibibytes(CommandLine& request, std::string_view value) {
  request.*Field = TRY(parse_kibibytes(value));
  return {};
}

// Python and Ruby may write a number with an exponent.
template <auto Field>
Result<void> seconds(CommandLine& request, std::string_view value) {
  const double number = parse_decimal(value).value_or(-1);
  if (number < 0 || number > in_seconds(no_limits.cpu_time))
    return invalid("'{}' is not a number of seconds from 0 to {}", value, no_limits.cpu_time / 1s);
  const auto time = std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(number));
  request.*Field = number > 0 ? std::max(time, 1ms) : 0ms;
  return {};
}

Result<void> processes(CommandLine& request, std::string_view value) {
  request.processes = value.empty() ? 0 : TRY(parse_count(value));
  return {};
}

Result<void> quota(CommandLine& request, std::string_view value) {
  const auto parts = split(value, ',');
  if (parts.size() != 2) return invalid("'{}' is not BLOCKS,INODES", value);
  const Quota stated{TRY(parse_kibibytes(parts[0])), TRY(parse_count(parts[1]))};
  request.quota = {stated.size > 0 ? stated.size : no_limits.disk,
                   stated.entries > 0 ? stated.entries : highest_id};
  return {};
}

Result<void> syscall_flags(CommandLine& request, std::string_view value) {
  request.syscall_flags = TRY(parse_syscall_flags(value));
  return {};
}

Result<void> env_rule(CommandLine& request, std::string_view value) {
  if (value.empty() || value.starts_with('=')) return invalid("'{}' names no variable", value);
  request.env_rules.emplace_back(value);
  return {};
}

Result<void> dir_rule(CommandLine& request, std::string_view value) {
  request.dir_rules.push_back(TRY(with_context(value, parse_dir_rule(value))));
  return {};
}

struct Option {
  char letter;
  const char* name;
  std::string_view value;  // in brackets, if it may be left out
  std::string_view help;
  std::variant<Action, Result<void> (*)(CommandLine&, std::string_view)> effect;
};

using R = CommandLine;
constexpr auto options = std::to_array<Option>({
    {0, "init", "", "make the box, or empty it, and print its folder", Action::init},
    {0, "run", "", "run PROGRAM in the box", Action::run},
    {0, "cleanup", "", "remove the box", Action::cleanup},
    {0, "check-config", "", "read the configuration, and report a mistake", Action::check_config},
    {0, "print-cg-root", "", "print the cgroup in which boxes are made", Action::print_cg_root},
    {0, "version", "", "print the version", Action::version},
    {'h', "help", "", "show this help", Action::help},

    {'b', "box-id", "=N", "which box (0)", count<&R::box_id>},
    {0, "wait", "", "wait for a busy box", turn_on<&R::wait>},
    {'M', "meta", "=FILE", "write the result there; - is standard output", text<&R::meta>},
    {'s', "silent", "", "print no status line", turn_on<&R::silent>},
    {'v', "verbose", "", "print the mounts and the limits", turn_on<&R::verbose>},
    {0, "as-uid", "=UID", "as root, make the box this user's", count<&R::as_uid>},
    {0, "as-gid", "=GID", "and this group's", count<&R::as_gid>},

    {'i', "stdin", "=FILE", "read this file of the box", text<&R::standard_input>},
    {'o', "stdout", "=FILE", "write to this file of the box", text<&R::standard_output>},
    {'r', "stderr", "=FILE", "write errors to this file of the box", text<&R::standard_error>},
    {0, "stderr-to-stdout", "", "as 2>&1", turn_on<&R::error_to_output>},
    {'c', "chdir", "=FOLDER", "start there (/box)", text<&R::workdir>},

    {'t', "time", "=SECONDS", "CPU time of all processes", seconds<&R::time>},
    {'w', "wall-time", "=SECONDS", "time by the clock", seconds<&R::wall_time>},
    {'x', "extra-time", "=SECONDS", "kill only when this CPU time has passed too", seconds<&R::extra_time>},
    {'m', "mem", "=KIB", "address space of each process", kibibytes<&R::address_space>},
    {0, "cg", "", "insist on cgroups, and report their figures", turn_on<&R::cgroups>},
    {0, "cg-mem", "=KIB", "memory of all processes", kibibytes<&R::memory>},
    {'k', "stack", "=KIB", "stack of each process", kibibytes<&R::stack>},
    {'p', "processes", "[=N]", "processes and threads (1); any number without N", processes},
    {'n', "open-files", "=N", "open files of each process (1024)", count<&R::open_files>},
    {'f', "fsize", "=KIB", "size of each file", kibibytes<&R::file_size>},
    {0, "core", "=KIB", "size of a core file (0)", kibibytes<&R::core>},
    {'q', "quota", "=KIB,FILES", "with --init: all of the box's files", quota},

    {'E', "env", "=VAR[=VALUE]", "pass a variable on, or set it; VAR= removes it", env_rule},
    {'e', "full-env", "", "pass every variable on", turn_on<&R::full_env>},
    {'d', "dir", "=IN[=OUT][:OPT]", "show a folder; OPT is rw, dev, noexec, maybe, norec, tmp or fs",
     dir_rule},
    {'D', "no-default-dirs", "", "start with no folders", turn_on<&R::no_default_dirs>},

    {0, "share-net", "", "use the host's network", turn_on<&R::share_net>},
    {0, "inherit-fds", "", "pass every open descriptor on", turn_on<&R::inherit_fds>},
    {0, "tty-hack", "", "make the program the terminal's foreground job", turn_on<&R::tty_hack>},
    {0, "special-files", "", "keep links, FIFOs and sockets in /box", turn_on<&R::special_files>},
    {0, "syscalls", "=FLAGS", "instead of syscall_flags in the configuration", syscall_flags},
    {0, "cg-timing", "", "from isolate 1.x; time is always that of all processes",
     turn_on<&R::from_version_1>},
    {0, "no-cg-timing", "", "the same", turn_on<&R::from_version_1>},
});

// What getopt returns for this option.
int code_of(const Option& option) {
  return option.letter != 0 ? option.letter : UCHAR_MAX + 1 + static_cast<int>(&option - options.data());
}

const Option* find_option(int code) {
  const auto* found = std::ranges::find(options, code, code_of);
  return found == options.end() ? nullptr : found;
}

Failure bad_option(std::string_view word) {
  if (const Option* known = find_option(optopt))
    return invalid("--{} {}", known->name, known->value.empty() ? "takes no value" : "needs a value");
  if (optopt != 0) return invalid("unknown option '-{}'", static_cast<char>(optopt));
  std::array<std::string_view, options.size()> choices;
  std::ranges::transform(options, choices.begin(), &Option::name);
  word = word.substr(0, word.find('='));
  const auto guess = closest(word.substr(2), choices);
  return invalid("unknown option '{}'", word)
      .advise("{}", guess ? str("Did you mean --{}?", *guess) : "See --help.");
}

Result<void> check(const CommandLine& request) {
  if (request.action == Action::run && request.command.empty()) return invalid("--run needs a program");
  if (request.action != Action::run && !request.command.empty())
    return invalid("only --run takes an argument, but got '{}'", request.command.front());
  if (request.memory > 0 && !request.cgroups) return invalid("--cg-mem needs --cg");
  if (request.error_to_output && request.standard_error)
    return invalid("--stderr and --stderr-to-stdout exclude each other");
  if (request.as_uid.has_value() != request.as_gid.has_value())
    return invalid("--as-uid and --as-gid go together");
  return {};
}

}  // namespace

Result<uint64_t> parse_count(std::string_view text, uint64_t most) {
  const auto number = to_number(text);
  if (!number || *number > most) return invalid("'{}' is not a number from 0 to {}", text, most);
  return *number;
}

Result<uint64_t> parse_syscall_flags(std::string_view text) {
  constexpr uint64_t always_closed = 8 | 16;
  const uint64_t flags = TRY(parse_count(text));
  if ((flags & always_closed) == always_closed) return flags;
  return fail(ErrorKind::unsupported,
              "io_uring and 32-bit calls stay closed, since they would get past the seccomp filter")
      .advise("Use {}.", flags | always_closed);
}

Result<CommandLine> parse_request(std::span<char* const> arguments) {
  std::string letters = ":";
  std::vector<option> words;
  for (const Option& each : options) {
    const int takes = each.value.starts_with('[') ? optional_argument : static_cast<int>(!each.value.empty());
    words.push_back({each.name, takes, nullptr, code_of(each)});
    if (each.letter != 0) letters += each.letter + std::string(static_cast<size_t>(takes), ':');
  }
  words.emplace_back();

  CommandLine request;
  std::optional<Action> action;
  optind = 0;
  while (true) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): flags are parsed before any thread starts
    const int code = getopt_long(static_cast<int>(arguments.size()), arguments.data(), letters.c_str(),
                                 words.data(), nullptr);
    if (code == -1) break;
    const Option* option = find_option(code);
    if (option == nullptr) return bad_option(arguments[static_cast<size_t>(optind) - 1]);
    if (const Action* chosen = std::get_if<Action>(&option->effect)) {
      if (*chosen == Action::help) return CommandLine();
      if (action.value_or(*chosen) != *chosen) return invalid("--{} is a second command", option->name);
      action = *chosen;
    } else {
      TRY(with_context(str("--{}", option->name),
                       std::get<1>(option->effect)(request, optarg != nullptr ? optarg : "")));
    }
  }
  if (!action) return invalid("give one of --init, --run and --cleanup, or see --help");
  request.action = *action;
  request.command.assign(arguments.begin() + optind, arguments.end());
  TRY(check(request));
  return request;
}

std::string describe_options() {
  std::string text;
  for (const Option& each : options) {
    const std::string letter = each.letter != 0 ? str("-{},", each.letter) : "";
    text += str("  {:<3} {:<22} {}\n", letter, str("--{}{}", each.name, each.value), each.help);
  }
  return text;
}

}  // namespace stockade::isolate
