// A program's output in a file of the host.
#include "jobs/trial/trial_boxes.h"

#include "base/path.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

class Recording : public Sink {
 public:
  Recording(std::string path, Fd file, std::unique_ptr<Sink> also)
      : path_(std::move(path)), file_(std::move(file)), also_(std::move(also)) {}

  Result<Moved> write(std::string_view bytes) override {
    if (also_) {
      const Moved shown = also_->write(bytes).value_or(Moved{.closed = true});
      if (shown.closed) also_.reset();
      if (!shown.closed) bytes = bytes.substr(0, shown.size);
    }
    TRY(with_context(path_, write_all(file_.get(), bytes)));
    return Moved{bytes.size()};
  }

  Result<void> finish() override {
    if (also_) best_effort(also_->finish());
    return {};
  }

  int fd() const override { return also_ ? also_->fd() : -1; }

 private:
  std::string path_;
  Fd file_;
  std::unique_ptr<Sink> also_;
};

}  // namespace

Result<std::unique_ptr<Sink>> recording(const std::string& path, std::unique_ptr<Sink> also) {
  const Fd folder = TRY(make_folder(parent_of(path)));
  Fd file = TRY(with_kind(ErrorKind::io_failed,
                          open_file(base_name(path), O_WRONLY | O_CREAT | O_APPEND, folder.get(), 0666)));
  return std::unique_ptr<Sink>(std::make_unique<Recording>(path, std::move(file), std::move(also)));
}

}  // namespace stockade::trial
