#include "frontends/cli/box_holder.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/outcome_json.h"

namespace stockade::cli {
namespace {

bool is_box_id(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// By way of the descriptor, so that the path is short enough wherever the folder is.
Result<Fd> socket_at(const Fd& folder, const std::string& name, decltype(&::connect) join) {
  Fd made = TRY(own(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  str("/proc/self/fd/{}/{}", folder.get(), name)
      .copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  TRY(sys(join(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "reach the box"));
  TRY(make_nonblocking(made.get()));
  return made;
}

class Holder {
 public:
  Holder(LastingBox& box, Fd listener) : box_(&box), listener_(std::move(listener)) {}

  // Returns the caller who asked for the end, if one did.
  Result<std::optional<Link>> serve(int stop_fd) {
    while (!box_->has_expired()) {
      Poll poll;
      poll.watch(stop_fd);
      poll.watch(listener_.get());
      poll.wake_by(Clock::now() + 1s);
      for (Caller& caller : callers_) caller.link.watch(poll);
      TRY(poll.wait());
      if (poll.ready(stop_fd)) break;
      for (Caller& caller : callers_) {
        const auto message =
            caller.link.read(poll) ? caller.link.next().value_or(std::nullopt) : std::nullopt;
        const auto* request = message ? std::get_if<BoxRequest>(&*message) : nullptr;
        if (request != nullptr && request->verb == BoxVerb::stop) return std::move(caller.link);
        if (const auto answered = request != nullptr ? answer(caller, *request) : Result<void>(); !answered)
          caller.link.send(Fault{answered.error()});
      }
      callers_.remove_if([](const Caller& caller) { return caller.link.ended(); });
      if (poll.ready(listener_.get())) accept();
    }
    return std::nullopt;
  }

 private:
  // The box is in use for as long as a caller with a command stays connected.
  struct Caller {
    Link link;
    std::shared_ptr<void> in_use;
  };

  void accept() {
    Fd caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (peer_is_own_user(caller.get())) callers_.push_back({Link(std::move(caller), Link::Peer::hostile)});
  }

  Result<void> answer(Caller& caller, const BoxRequest& request) {
    if (request.verb == BoxVerb::attach) {
      Attachment attachment = TRY(box_->attach());
      caller.in_use = std::move(attachment.in_use);
      return caller.link.send_with(attachment.command, std::array{attachment.stream.get()});
    }
    if (request.verb == BoxVerb::snapshot) TRY(box_->snapshot(request.text));
    caller.link.send(BoxRequest{request.verb, to_line(box_->describe())});
    return {};
  }

  LastingBox* box_;
  Fd listener_;
  std::list<Caller> callers_;
};

}  // namespace

Result<BoxDirectory> BoxDirectory::open(const std::string& state_folder) {
  const std::string path = str("{}/stockade-boxes-{}", state_folder, geteuid());
  TRY(ensure_folder(path, 0700));
  Fd folder = open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW).value_or(Fd());
  const auto status = lstat_at("", folder.get());
  if (status && status->st_uid == geteuid() && (status->st_mode & 077) == 0)
    return BoxDirectory(std::move(folder));
  return fail(ErrorKind::permission_denied, "{} is not a folder of yours alone", path)
      .advise("Remove it, or set state_folder in the configuration.");
}

// Anyone can read the name that a socket was bound to, so it gets the ID afterwards.
Result<Fd> BoxDirectory::listen_as(const std::string& id) const {
  const std::string draft = random_name();
  Fd listener = TRY(socket_at(folder_, draft, bind));
  TRY(sys(listen(listener.get(), SOMAXCONN), "listen for commands"));
  TRY(sys(renameat(folder_.get(), draft.c_str(), folder_.get(), id.c_str()), "name the box"));
  return listener;
}

Result<void> BoxDirectory::hold(LastingBox& box, int stop_fd, const std::function<void()>& on_ready) const {
  Holder holder(box, TRY(listen_as(box.id())));
  on_ready();
  auto asker = holder.serve(stop_fd);
  unlinkat(folder_.get(), box.id().c_str(), 0);
  auto stopped = box.stop();
  if (std::optional<Link> link = TRY(std::move(asker))) {
    link->send(stopped ? Message(BoxRequest{BoxVerb::stop}) : Fault{stopped.error()});
    link->drain();
  }
  return stopped;
}

Words BoxDirectory::ids() const {
  Words all = list_folder(folder_.get()).value_or(Words());
  std::erase_if(all, std::not_fn(is_box_id));
  std::ranges::sort(all);
  return all;
}

// A socket that refuses was left by a holder that was killed.
Result<Link> BoxDirectory::call(const std::string& id, BoxRequest request) const {
  auto socket = is_box_id(id) ? socket_at(folder_, id, ::connect) : Failure(Error{.code = ENOENT});
  const int code = socket ? 0 : socket.error().code;
  if (code == ECONNREFUSED) unlinkat(folder_.get(), id.c_str(), 0);
  if (code == ECONNREFUSED || code == ENOENT)
    return fail(ErrorKind::no_such_box, "you have no box {}", id.substr(0, 100))
        .advise(
            "It may have been idle for too long, or started with another --config. `stockade box list` shows "
            "those that are up.");
  Link link(TRY(std::move(socket)), Link::Peer::trusted);
  link.send(std::move(request));
  return link;
}

Result<Attachment> BoxDirectory::attach(const std::string& id) const {
  const auto link = std::make_shared<Link>(TRY(call(id, {BoxVerb::attach})));
  CommandTemplate command = TRY(expect<CommandTemplate>(*link, "the box"));
  return Attachment{std::move(command), TRY(link->take_descriptor()), link};
}

Result<std::string> BoxDirectory::ask(const std::string& id, BoxRequest request) const {
  Link link = TRY(call(id, std::move(request)));
  return TRY(expect<BoxRequest>(link, "the box")).text;
}

}  // namespace stockade::cli
