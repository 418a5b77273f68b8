// Answers an agent's calls of mocked tools, from outside its box, and keeps the log of them.
#pragma once

#include "box/service.h"
#include "jobs/trial/passthrough.h"

namespace stockade::trial {

enum class Answer : uint8_t { fixture, fallback, passthrough, cached, refused, over_budget };
constexpr auto names_of(Answer) {
  return names("fixture", "default", "passthrough", "cached", "refused", "over_budget");
}

struct MockCall {
  std::string tool;
  Words argv;
  Answer answer = Answer::fallback;
  std::optional<size_t> entry;  // of the fixture
  int exit_code = 0;
};

struct CallLog {
  std::vector<MockCall> calls;              // in the order of their answers
  std::map<std::string, uint64_t> omitted;  // for each tool, calls over its budget that are not listed
  std::optional<Error> fault;               // a real tool could not be run
};

class MockService {
 public:
  MockService(const TrialBoxes& boxes, const std::vector<Mock>& mocks, const std::string& tool_home);

  // Puts the tools on the box's PATH, and their socket in its scratch. The step must have inputs.
  void attach(StepSpec& run);

  // After the run.
  CallLog finish();

 private:
  struct Tool {
    Tool(const TrialBoxes& boxes, const Mock& of, const std::string& home)
        : mock(&of), real(boxes, of, home) {}
    const Mock* mock;
    Passthrough real;
    uint64_t requests = 0;
  };

  Reply answer(Tool& tool, MockCall& call, int stop_fd);
  Result<void> serve(const Peer& client);

  std::list<Tool> tools_;
  std::mutex mutex_;
  CallLog log_;
  Service service_;  // last, since its threads use the rest
};

}  // namespace stockade::trial
