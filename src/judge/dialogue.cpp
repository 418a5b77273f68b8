#include "judge/dialogue.h"

#include <unistd.h>

#include "judge/check.h"

namespace stockade {
namespace {

struct Talk {
  uint64_t count = 0;
  Clock::time_point last = Clock::now();
};

// Writes to a pipe, and into the void once its reader has gone.
class Speaker : public Sink {
 public:
  Speaker(std::unique_ptr<Sink> pipe, Talk& talk) : pipe_(std::move(pipe)), talk_(&talk) {}

  Result<Moved> write(std::string_view bytes) override {
    *talk_ = {talk_->count + 1, Clock::now()};
    const Moved moved = TRY(pipe_->write(bytes));
    return moved.closed ? Moved{bytes.size()} : moved;
  }

  int fd() const override { return pipe_->fd(); }

 private:
  std::unique_ptr<Sink> pipe_;
  Talk* talk_;
};

Result<void> join_streams(Channels& from, Channels& to, Talk& talk) {
  TRY(connect(from, STDOUT_FILENO, to, STDIN_FILENO));
  from.outputs[STDOUT_FILENO] = std::make_unique<Speaker>(std::move(from.outputs[STDOUT_FILENO]), talk);
  return {};
}

}  // namespace

Result<Dialogue> hold_dialogue(const Starter& solution, const Starter& interactor, int cancel_fd) {
  Talk solution_talk;
  Talk interactor_talk;
  Channels solutions;
  Channels interactors;
  TRY(join_streams(solutions, interactors, solution_talk));
  TRY(join_streams(interactors, solutions, interactor_talk));
  Run interactor_run = interactor(std::move(interactors));
  Run solution_run = solution(std::move(solutions));

  while (!interactor_run.finished()) Run::await_any(std::array{&solution_run, &interactor_run}, cancel_fd);
  Dialogue dialogue{.interactor = interactor_run.await(),
                    .interactor_ended_first = interactor_run.hung_up_at() < solution_run.hung_up_at()};
  if (dialogue.interactor_ended_first && dialogue.interactor.exit_code != right_answer_code)
    solution_run.cancel();
  dialogue.solution = solution_run.await(cancel_fd);
  dialogue.solution_spoke = solution_talk.count;
  dialogue.last_silence = solution_run.hung_up_at() - solution_talk.last;
  return dialogue;
}

}  // namespace stockade
