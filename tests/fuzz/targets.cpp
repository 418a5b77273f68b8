#include "fuzz/targets.h"

#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#include <source_location>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/tree.h"
#include "base/unnamed_file.h"
#include "box/box.h"
#include "formats/encoding.h"
#include "formats/json_lines.h"
#include "frontends/isolate/request.h"
#include "frontends/server/judge0/multipart.h"
#include "jobs/judge/package/domjudge_results.h"
#include "jobs/judge/package/path_pattern.h"
#include "jobs/judge/testlib_report.h"
#include "jobs/judge0/text.h"
#include "jobs/score/formats/markdown.h"
#include "jobs/score/formats/pickled_text.h"
#include "jobs/score/formats/python_text.h"
#include "languages/dockerfile.h"
#include "protocol/dns.h"
#include "protocol/frame.h"
#include "protocol/layer_unpacker.h"
#include "protocol/mock_call.h"
#include "protocol/unpacker.h"
#include "proxy/request.h"

namespace stockade::fuzz {
namespace {

void require(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  best_effort(write_all(STDERR_FILENO, str("line {} of targets.cpp does not hold\n", place.line())));
  std::abort();
}

// Mutation would seldom keep a header right. So each piece is a type, a size and a body, and a type of 255
// stands for bytes as they are.
std::string as_frames(std::string_view bytes) {
  std::string frames;
  while (bytes.size() >= 2) {
    const std::string_view body = bytes.substr(2, static_cast<uint8_t>(bytes[1]));
    if (bytes[0] != '\xff')
      frames += {static_cast<char>(body.size()), 0, 0, 0, protocol_version, 0, bytes[0], 0};
    frames += body;
    bytes.remove_prefix(2 + body.size());
  }
  return frames;
}

// Its warden has said all that it will say.
class ScriptedBox : public BoxHandle {
 public:
  explicit ScriptedBox(std::string words) : words_(std::move(words)) {}

  Result<std::shared_ptr<Link>> connect(const Launch& /*launch*/) override {
    auto [ours, theirs] = TRY(make_socket_pair());
    TRY(write_all(theirs.get(), words_));
    shutdown(theirs.get(), SHUT_WR);
    wardens_end_ = std::move(theirs);
    return std::make_shared<Link>(std::move(ours), Link::Peer::hostile);
  }
  Result<void> snapshot(const std::string& /*name*/) override { return invalid("it has no files"); }
  std::optional<Error> why_lost() override { return {}; }
  Evidence abandon() override { return {}; }
  Result<void> close() override { return {}; }

 private:
  std::string words_;
  Fd wardens_end_;
};

class ScriptedBackend : public Backend {
 public:
  explicit ScriptedBackend(std::string words) : words_(std::move(words)) {}

  std::string_view name() const override { return "scripted"; }
  Capabilities capabilities() const override { return {}; }
  Result<void> remove_snapshot(const std::string& /*name*/) const override { return {}; }
  Result<std::unique_ptr<BoxHandle>> open(const BoxSpec& /*spec*/, Source* /*inputs*/) const override {
    return std::make_unique<ScriptedBox>(words_);
  }

 private:
  std::string words_;
};

void from_warden(std::string_view bytes) {
  constexpr Bytes limit = 100;
  std::string sent;
  Channels channels;
  channels.inputs[STDIN_FILENO] = text_source("input");
  channels.listeners.push_back(
      {{"/socket"}, [&] { return Duplex{text_source("reply"), text_sink(sent, limit)}; }});
  const Outcome outcome =
      Box(ScriptedBackend(as_frames(bytes)), {}).run({"a"}, {.output = limit}, std::move(channels));
  require(outcome.standard_output.value_or("").size() <= limit);
  require(outcome.status != Status::ok || (outcome.exit_code == 0 && !outcome.error));
}

void to_warden(std::string_view bytes) {
  const std::string frames = as_frames(bytes);
  for (std::string_view rest = frames;;) {
    const size_t before = rest.size();
    const auto message = take_frame(rest).value_or(std::nullopt);
    if (!message) return;
    std::string again;
    append_frame(again, *message);
    require(again.size() == before - rest.size());
    if (const auto* start = std::get_if<Start>(&*message)) best_effort(validate(start->limits));
  }
}

void unpack_with(std::string_view bytes, const std::function<std::unique_ptr<Sink>(Fd folder)>& unpacker) {
  const std::string top = "/dev/shm/fuzz-of-stockade-" + random_name();
  require(mkdir(top.c_str(), 0700) == 0 && mkdir((top + "/in").c_str(), 0700) == 0);
  const Fd folder = open_folder(top).value();
  best_effort(transfer(*text_source(std::string(bytes)), *unpacker(open_folder("in", folder.get()).value())));
  require(list_folder(folder.get()).value().size() == 1);
  require(empty_folder(folder.get(), Locked::unlock) && rmdir(top.c_str()) == 0);
}

void archive(std::string_view bytes) {
  unpack_with(bytes, [](Fd folder) {
    return std::make_unique<Unpacker>(std::move(folder), Unpacker::Rules{.budget = 1_MiB, .links = true});
  });
}

void layer(std::string_view bytes) {
  unpack_with(bytes, [](Fd folder) {
    return std::make_unique<LayerUnpacker>(std::move(folder), LayerUnpacker::Place::host);
  });
}

void mock_call(std::string_view bytes) {
  if (const auto words = decode_call(bytes)) require(!words->empty() && encode_call(*words) == bytes);
  if (const auto reply = decode_reply(bytes)) require(encode_reply(*reply) == bytes);
}

void proxy(std::string_view bytes) {
  const auto request = parse_proxy_request(bytes).value_or(std::nullopt);
  if (!request) return;
  const std::string server = request->server.text();
  require(request->server.port != 0 && printable(server) == server);
  require(parse_host_port(server).value_or(HostPort()) == request->server);
}

void dns(std::string_view bytes) {
  const auto query = parse_dns_query(bytes);
  if (!query) return;
  require(bytes.starts_with(query->bytes));
  for (const std::optional<uint32_t> address : {std::optional<uint32_t>(1), std::optional<uint32_t>()})
    require(dns_reply(*query, address).size() <= query->bytes.size() + 16);
}

void isolate_rules(std::string_view bytes) {
  std::vector<std::string> words{"isolate"};
  for (const std::string_view word : split(bytes, '\n')) words.emplace_back(word.substr(0, word.find('\0')));
  const std::vector<char*> arguments = c_strings(words);
  const auto request = isolate::parse_request(std::span(arguments).first(words.size()));
  if (!request) return;
  for (const auto& rule : isolate::rules_in_force(request->dir_rules, !request->no_default_dirs, "/boxes/0"))
    require(rule.inside.starts_with('/') && is_plain_name(std::string_view(rule.inside).substr(1)));
  for (const std::string& variable : isolate::apply_env_rules(request->env_rules, request->full_env, {"A=1"}))
    require(variable.find('=') > 0 && variable.find('=') + 1 < variable.size());
  require(request->time >= 0s && request->time <= no_limits.cpu_time && request->memory <= no_limits.memory);
}

void package_text(std::string_view bytes) {
  using enum judge::TestlibReport::Kind;
  for (const int code : {0, 1, 3, 7, 50}) {
    const judge::TestlibReport report = judge::read_testlib_report(code, bytes);
    require(report.amount >= 0 && (report.kind != ok || code == 0) && (report.kind != points || code == 7));
  }
  if (const auto path = judge::numbered_path(bytes, 73))
    require(mentions(*path, "73") && !mentions(*path, '%') && path->size() <= bytes.size() + 9);
  if (const auto tagged = judge::read_expected_results(bytes); tagged && !tagged->results.empty())
    require(mentions(lowercase(bytes), "@expected_"));
}

void json_records(std::string_view bytes) {
  UnnamedFile file = make_memory_file().value();
  require(write_at(file.writer.get(), bytes, 0).has_value());
  JsonLines lines = JsonLines::of_records(std::move(file.reader), "file");
  lines.allow_list();
  lines.keep_non_numbers();
  size_t count = 0;
  auto record = lines.next();
  for (; record && *record; record = lines.next()) ++count;
  const auto whole = parse_exact(bytes);
  if (whole && whole->is_array() && record) require(count == whole->get_array().size());
}

// Mutation would seldom keep a compressed stream right.
std::string as_packed(std::string_view pickle) {
  uLongf size = compressBound(pickle.size());
  std::string compressed(size, '\0');
  require(compress(reinterpret_cast<Bytef*>(compressed.data()), &size,
                   reinterpret_cast<const Bytef*>(pickle.data()), pickle.size()) == Z_OK);
  return base64(compressed.substr(0, size));
}

void data_sets(std::string_view bytes) {
  json_records(bytes);
  require(score::unpack_pickled_text(as_packed(bytes), 1_MiB).value_or("").size() <= bytes.size());
  const auto code = score::fenced_code(bytes, "python", [](auto text) { return score::defines(text, "f"); });
  require(code.value_or("").size() <= bytes.size() + 1);
  const std::string_view reference = bytes.substr(0, bytes.find('\f'));
  const Words tests{std::string(bytes.substr(reference.size()))};
  for (const Words& tested : {score::tested_functions(reference, tests).value_or(Words()),
                              score::tested_builtins(reference, tests)}) {
    for (const std::string& name : tested) require(mentions(bytes, name));
  }
}

void request_text(std::string_view bytes) {
  if (const auto fields = server::parse_multipart("multipart/form-data; boundary=b", bytes)) {
    for (const auto& [name, value] : *fields) require(!name.empty() && !mentions(value, "\r\n--b"));
  }
  best_effort(server::parse_multipart(bytes, bytes));
  require(judge0::from_loose_base64(judge0::base64_in_lines(bytes)) == bytes);
  require(judge0::from_loose_base64(bytes).size() <= bytes.size());
  require(judge0::split_words(bytes).value_or(Words()).size() <= bytes.size());
  require(judge0::is_same_output(bytes, str("{} \n", bytes)));
  require(dockerfile_workdir(bytes).value_or("").size() < 1_MiB);
  require(dockerfile_bases(bytes, {"A=b"}).size() <= bytes.size());
}

void units(std::string_view bytes) {
  if (const auto time = parse_time(bytes)) require(*time >= 0s && !format_time(*time).empty());
  if (const auto size = parse_size(bytes))
    require(*size > no_limits.memory || parse_size(format_size(*size)));
  if (const auto cpus = parse_cpu_list(bytes)) require(std::ranges::max(*cpus) < CPU_SETSIZE);
  for (const Limit limit : every<Limit>()) {
    if (StatedLimits stated; stated.set(limit, bytes)) require(validate(stated.resolve()).has_value());
  }
}

}  // namespace

std::span<const Target> targets() {
  static constexpr auto all = std::to_array<Target>({{"from_warden", from_warden},
                                                     {"to_warden", to_warden},
                                                     {"archive", archive},
                                                     {"layer", layer},
                                                     {"mock_call", mock_call},
                                                     {"proxy", proxy},
                                                     {"dns", dns},
                                                     {"package_text", package_text},
                                                     {"data_sets", data_sets},
                                                     {"request_text", request_text},
                                                     {"isolate", isolate_rules},
                                                     {"units", units}});
  return all;
}

}  // namespace stockade::fuzz
