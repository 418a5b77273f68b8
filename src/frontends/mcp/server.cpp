#include "frontends/mcp/server.h"

#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"
#include "formats/exact_json.h"
#include "formats/outcome_json.h"
#include "frontends/mcp/tools.h"

namespace stockade::mcp {
namespace {

// Each request names the first. A client of the others begins with `initialize`.
constexpr auto versions = names("2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

constexpr size_t longest_line = 32_MiB;
constexpr size_t most_calls = 64;

namespace rpc_error {
constexpr int parse = -32700;
constexpr int request = -32600;
constexpr int method = -32601;
constexpr int parameters = -32602;
constexpr int internal = -32603;
constexpr int version = -32022;
}  // namespace rpc_error

class Server : Immovable {
 public:
  Server(LastingBox& box, std::string_view version, Fd call_ended)
      : box_(&box), about_{{"name", "stockade"}, {"version", version}}, call_ended_(std::move(call_ended)) {}

  ~Server() {
    for (Call& call : calls_) signal_event(call.cancel.get());
    for (Call& call : calls_) call.thread.join();
  }

  Result<void> serve(int stop_fd) {
    for (bool has_input = true; has_input || !calls_.empty();) {
      Poll poll;
      poll.watch(stop_fd);
      poll.watch(call_ended_.get());
      if (has_input) poll.watch(STDIN_FILENO);
      TRY(poll.wait());
      if (poll.ready(stop_fd)) break;
      take_event(call_ended_.get());
      calls_.remove_if([](Call& call) { return call.is_done && (call.thread.join(), true); });
      if (has_input && poll.ready(STDIN_FILENO)) has_input = TRY(read_more());
    }
    return {};
  }

 private:
  struct Call {
    Json id;
    Fd cancel;
    std::atomic<bool> is_done = false;
    std::thread thread;
  };

  Result<bool> read_more() {
    std::array<char, 64_KiB> bytes;
    const ssize_t size = TRY(sys(read(STDIN_FILENO, bytes.data(), bytes.size()), "read a request"));
    for (const char byte : size > 0 ? std::string_view(bytes.data(), static_cast<size_t>(size)) : "\n") {
      if (byte != '\n' && line_.size() < longest_line) line_ += byte;
      if (byte == '\n') handle(trim(std::exchange(line_, {})));
    }
    return size > 0;
  }

  void handle(std::string_view line) {
    if (line.empty()) return;
    const Json message = json_in(line);
    const Json& id = part_of(message, "/id");
    const std::string method = text_of(message, "/method");
    const std::string version = text_of(message, "/params/_meta/io.modelcontextprotocol~1protocolVersion");
    if (const auto parsed = message.is_null() ? parse_exact(line) : Json(); !parsed)
      return refuse(
          id, rpc_error::parse,
          str("a line must be JSON, of at most {}: {}", format_size(longest_line), parsed.error().message));
    if (method.empty()) return refuse(id, rpc_error::request, "a request must be an object with a method");
    for (const Call& call : calls_) {
      if (method == "notifications/cancelled" && call.id == part_of(message, "/params/requestId"))
        signal_event(call.cancel.get());
    }
    if (id.is_null()) return;
    if (!version.empty() && !contains(versions, version))
      return refuse(
          id, rpc_error::version, "this version of the protocol is not supported",
          json::object{{"supported", json::array(versions.begin(), versions.end())}, {"requested", version}});
    answer_request(id, method, part_of(message, "/params"));
  }

  void answer_request(const Json& id, const std::string& method, const Json& parameters) {
    const json::object capabilities{{"tools", json::object()}};
    if (method == "initialize") {
      const std::string asked = text_of(parameters, "/protocolVersion");
      const bool is_known = contains(versions, asked) && asked != versions.front();
      return answer(id, {{"protocolVersion", is_known ? asked : versions[1]},
                         {"capabilities", capabilities},
                         {"serverInfo", about_}});
    }
    if (method == "server/discover")
      return answer(id, {{"supportedVersions", json::array(versions.begin(), versions.end())},
                         {"capabilities", capabilities},
                         {"ttlMs", 0},
                         {"cacheScope", "public"}});
    if (method == "tools/list")
      return answer(id, {{"tools", tool_list()}, {"ttlMs", 0}, {"cacheScope", "public"}});
    if (method == "ping") return send({{"id", id}, {"result", json::object()}});
    if (method != "tools/call") return refuse(id, rpc_error::method, str("there is no method {}", method));
    const std::string name = text_of(parameters, "/name");
    if (std::ranges::none_of(items_of(tool_list(), ""),
                             [&](const Json& tool) { return text_of(tool, "/name") == name; }))
      return refuse(id, rpc_error::parameters, str("there is no tool {}", name));
    if (const auto began = begin_call(id, name, part_of(parameters, "/arguments")); !began)
      refuse(id, rpc_error::internal, began.error().message);
  }

  // Each has a thread, so that it can overlap with others and be cancelled. A cancelled one gets no answer.
  Result<void> begin_call(const Json& id, const std::string& name, const Json& arguments) {
    if (calls_.size() >= most_calls)
      return fail(ErrorKind::host_busy, "{} calls are under way already", most_calls);
    std::list<Call> added;
    Call& call = added.emplace_back();
    call.id = id;
    call.cancel = TRY(make_event());
    call.thread = TRY(start_thread([this, &call, name, arguments] {
      json::object result = call_tool(*box_, name, arguments, call.cancel.get());
      if (take_event(call.cancel.get()) == 0) answer(call.id, std::move(result));
      call.is_done = true;
      signal_event(call_ended_.get());
    }));
    calls_.splice(calls_.end(), added);
    return {};
  }

  void answer(const Json& id, json::object result) {
    result["resultType"] = "complete";
    result["_meta"] = json::object{{"io.modelcontextprotocol/serverInfo", about_}};
    send({{"id", id}, {"result", std::move(result)}});
  }

  void refuse(const Json& id, int code, const std::string& message, const Json& data = nullptr) {
    json::object error{{"code", code}, {"message", json_text(message)}};
    if (!data.is_null()) error["data"] = data;
    send({{"id", id}, {"error", std::move(error)}});
  }

  void send(json::object message) {
    message["jsonrpc"] = "2.0";
    const std::scoped_lock lock(output_mutex_);
    best_effort(write_all(STDOUT_FILENO, to_line(message)));
  }

  LastingBox* box_;
  json::object about_;
  Fd call_ended_;
  std::string line_;
  std::mutex output_mutex_;
  std::list<Call> calls_;
};

}  // namespace

Result<void> serve(LastingBox& box, std::string_view version, int stop_fd) {
  return Server(box, version, TRY(make_event())).serve(stop_fd);
}

}  // namespace stockade::mcp
