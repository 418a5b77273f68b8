// The owner's handle to a native box, through its launcher.
#pragma once

#include "backends/native/keeper_client.h"
#include "base/process.h"
#include "box/backend.h"
#include "images/store.h"

namespace stockade::native {

class NativeBox : public BoxHandle, Immovable {
 public:
  static Result<std::unique_ptr<NativeBox>> launch(Process::Command command, const Lifetime& lifetime);

  static std::unique_ptr<NativeBox> resume(KeptBox kept, const NativePlan& plan);

  NativeBox(Process launcher, Fd socket, const Lifetime& lifetime)
      : launcher_(std::move(launcher)),
        link_(std::move(socket), Link::Peer::trusted),
        commands_share_box_(lifetime.commands_share_box()) {}
  ~NativeBox() override { best_effort(NativeBox::close()); }

  // Waits for the launcher only to give it inputs. Otherwise a failure comes out in the first run.
  Result<void> build(NativePlan plan, Source* inputs);

  // After `build`, for a launcher that is an interpreter.
  Result<void> await_interpreter(bool has_inputs);
  void note_cold(std::string why) { why_cold_ = std::move(why); }

  // The store must outlive the box.
  void note_image(const images::Store& store, images::StoredImage image);

  Result<std::shared_ptr<Link>> connect(const Launch& launch) override;
  void keep(const std::shared_ptr<Link>& stream) override;
  Result<void> replace_inputs(Source* inputs) override;
  bool can_change_tenant() const override { return !abandoned_ && !ready_within(0s, link_.fd()); }
  std::string why_cold() const override { return why_cold_; }
  const ImageSettings* image_settings() const override {
    return store_ != nullptr ? &image_settings_ : nullptr;
  }
  Result<void> snapshot(const std::string& name) override;
  std::optional<Error> why_lost() override;
  Evidence abandon() override;
  Result<void> close() override;
  Result<void> leave() override;

  // Lets `leave` go on while the launcher still takes an idle box apart, if it changed no folder's owner.
  void allow_leaving() { may_leave_ = true; }

  // The same, but `leave` hands the box to a keeper.
  void allow_waiting(KeeperClient keeper, std::string key);

 private:
  std::shared_ptr<Link> take_resident(const Launch& launch);
  void hand_to_keeper(KeeperClient& keeper);
  void read_final(Clock::time_point deadline);

  Process launcher_;  // unless an earlier owner started it
  Link link_;
  std::weak_ptr<Link> stream_;  // of the last run
  Fd inputs_;
  const images::Store* store_ = nullptr;
  images::StoredImage image_;
  ImageSettings image_settings_;
  bool can_be_resident_ = false;
  Launch launched_;                 // the last warden
  std::shared_ptr<Link> resident_;  // its stream, between runs
  bool resident_is_ready_ = false;  // and has said so to an earlier owner
  std::optional<KeeperClient> keeper_;
  std::string key_;
  bool commands_share_box_;
  bool may_leave_ = false;
  bool has_nothing_to_restore_ = false;
  bool abandoned_ = false;
  std::string why_cold_;
  std::optional<Error> fault_;  // the launcher's last message
  bool fault_told_ = false;
};

// The path of stockade-warden.
Result<std::string> find_warden();

// Whether a launcher that outlives its owner will be collected.
bool orphans_are_reaped();

// Opens a box with this launcher and these inputs.
using OpenWith = std::function<Result<std::unique_ptr<NativeBox>>(Process::Command, Source*)>;

// The launcher is a Python if the policy asks for a warm one, and if that works. Otherwise the box says why
// not.
Result<std::unique_ptr<BoxHandle>> open_warm_or_cold(const BoxSpec& spec, Source* inputs,
                                                     const std::string& warden,
                                                     const std::string& state_folder,
                                                     const OpenWith& open_with);

inline Process::Command cold_launcher(const std::string& warden) { return {{warden, "launcher"}}; }

}  // namespace stockade::native
