// Runs Python tests in one box against a candidate in another. Only plain data passes between them.
#pragma once

#include "jobs/judge/problem.h"
#include "jobs/judge/report.h"
#include "runner/compile.h"

namespace stockade::judge {

class PythonTestRunner {
 public:
  // All three must outlive it.
  PythonTestRunner(const Context& context, const Problem& problem, const CompiledProgram& candidate,
                   const Limits& limits);

  // Fills in `result`. The source is compiled only here, so the verdict may be compile_error.
  Result<void> run(const Case& test, CaseResult& result);

 private:
  struct TestRun;
  Result<TestRun> run_pair(const Case& test);

  const Context* context_;
  const Problem* problem_;
  const CompiledProgram* candidate_;
  Limits limits_;
  Limits tests_limits_;
  BoxPool::Lease candidates_box_;
  BoxPool::Lease tests_box_;
};

// Empty if tests in this language get a warm interpreter. It leaves one in the pool.
std::string why_tests_start_cold(const Context& context, const Language& language, const Limits& limits);

}  // namespace stockade::judge
