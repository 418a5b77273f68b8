#include "judge/dialogue.h"

#include <unistd.h>

#include "judge/check.h"

namespace stockade {
namespace {

// Writes to a pipe, and into the void once its reader has gone.
class Speaker : public Sink {
 public:
  Speaker(std::unique_ptr<Sink> pipe, std::optional<Clock::time_point>& last_word)
      : pipe_(std::move(pipe)), last_word_(&last_word) {}

  Result<Moved> write(std::string_view bytes) override {
    *last_word_ = Clock::now();
    const Moved moved = TRY(pipe_->write(bytes));
    return moved.closed ? Moved{bytes.size()} : moved;
  }

  int fd() const override { return pipe_->fd(); }

 private:
  std::unique_ptr<Sink> pipe_;
  std::optional<Clock::time_point>* last_word_;
};

Result<void> join_streams(Channels& from, Channels& to, std::optional<Clock::time_point>& last_word) {
  TRY(connect(from, STDOUT_FILENO, to, STDIN_FILENO));
  from.outputs[STDOUT_FILENO] = std::make_unique<Speaker>(std::move(from.outputs[STDOUT_FILENO]), last_word);
  return {};
}

}  // namespace

Result<Dialogue> hold_dialogue(const Starter& solution, const Starter& interactor, int cancel_fd) {
  const auto began = Clock::now();
  std::optional<Clock::time_point> solution_spoke;
  std::optional<Clock::time_point> interactor_spoke;
  Channels solutions;
  Channels interactors;
  TRY(join_streams(solutions, interactors, solution_spoke));
  TRY(join_streams(interactors, solutions, interactor_spoke));
  Run interactor_run = interactor(std::move(interactors));
  Run solution_run = solution(std::move(solutions));

  while (!interactor_run.finished()) Run::await_any(std::array{&solution_run, &interactor_run}, cancel_fd);
  Dialogue dialogue{.interactor = interactor_run.await(),
                    .interactor_ended_first = interactor_run.hung_up_at() < solution_run.hung_up_at()};
  if (dialogue.interactor_ended_first && dialogue.interactor.exit_code != right_answer_code)
    solution_run.cancel();
  dialogue.solution = solution_run.await(cancel_fd);
  dialogue.solution_spoke = solution_spoke.has_value();
  dialogue.last_silence = solution_run.hung_up_at() - solution_spoke.value_or(began);
  return dialogue;
}

}  // namespace stockade
