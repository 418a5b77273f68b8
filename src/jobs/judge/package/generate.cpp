#include "jobs/judge/package/generate.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "jobs/judge/convention.h"
#include "jobs/judge/fetched_file.h"
#include "runner/retry.h"

namespace stockade::judge {
namespace {

constexpr Bytes most_generated = 4_GiB;

class CaseGenerator {
 public:
  CaseGenerator(Package& package, const Context& context, const Options& options)
      : package_(&package), context_(&context), options_(&options) {}

  Result<void> complete(Case& each, const Recipes::Recipe& recipe) {
    const Recipes& recipes = package_->recipes;
    if (!recipe.generator.empty()) {
      const auto& generator = *TRY(program_for("generator", recipes.generators.at(recipe.generator.front())));
      options_->on_step(str("generating case {}", each.name));
      each.input = TRY(recipe.from_file.empty() ? printed_by("generator", generator, arguments_of(recipe), {})
                                                : written_by(generator, recipe));
    }
    if (!recipes.solution) return invalid("there is no main solution");
    const auto& solution = *TRY(program_for("main solution", *recipes.solution));
    options_->on_step(str("making the answer to case {}", each.name));
    each.answer = TRY(printed_by("main solution", solution, {}, each.input));
    return {};
  }

 private:
  static Words arguments_of(const Recipes::Recipe& recipe) {
    return {recipe.generator.begin() + 1, recipe.generator.end()};
  }

  Result<const CompiledProgram*> program_for(std::string_view role, const Sources& sources) {
    if (!programs_.contains(&sources)) {
      options_->on_step(str("compiling the {}", role));
      programs_.emplace(&sources, TRY(compile_for_problem(*context_, role, sources)));
    }
    return &programs_.at(&sources);
  }

  Result<void> run(std::string_view role, const CompiledProgram& program, const Words& arguments,
                   Channels channels) const {
    const Limits limits =
        with_language_extras(package_->problem.checker_limits.resolve(), *program.sources().language);
    channels.cut_short.insert(STDERR_FILENO);
    RunSpec spec{TRY(program.box_spec(context_->tools_box(), limits)), program.inputs(),
                 program.command(limits, arguments), limits, std::move(channels)};
    const Outcome outcome = TRY(program.review(run_in_box(*context_, std::move(spec)).outcome));
    if (outcome.status == Status::ok) return {};
    return fail(ErrorKind::reference_failed, "the package's {} failed: {}{}", role,
                how_it_ended(outcome, limits), last_error_line(outcome))
        .advise("Fix it, or download the full package from Polygon.");
  }

  Result<CaseData> keep(const Spool& spool) {
    const Bytes size = spool.size();
    total_ += size;
    if (total_ > most_generated)
      return invalid("the generated cases take more than {}", format_size(most_generated));
    const std::string path = path_from(package_->generated->part_path(), str("{}", ++files_));
    const Fd file = TRY(open_file(path, O_WRONLY | O_CREAT | O_EXCL, AT_FDCWD, 0600));
    for (Bytes done = 0; done < size; done += 1_MiB)
      TRY(write_all(file.get(), TRY(spool.text(done, std::min<Bytes>(1_MiB, size - done)))));
    return CaseData::of_file(path, size);
  }

  Result<CaseData> printed_by(std::string_view role, const CompiledProgram& program, const Words& arguments,
                              const CaseData& input) {
    Spool output(context_->state_folder);
    Channels channels;
    give_file(channels, STDIN_FILENO, TRY(input.open()), input.rough_size());
    channels.outputs[STDOUT_FILENO] = output.sink();
    TRY(run(role, program, arguments, std::move(channels)));
    return keep(output);
  }

  // One run of such a generator writes several tests, each to a file that is named by a number.
  Result<CaseData> written_by(const CompiledProgram& generator, const Recipes::Recipe& recipe) {
    if (!written_ || written_by_ != recipe.generator) {
      auto archive = std::make_unique<Spool>(context_->state_folder);
      Channels channels;
      channels.fetches = {{".", "."}};
      channels.files_out = archive->sink();
      TRY(run("generator", generator, arguments_of(recipe), std::move(channels)));
      written_ = std::move(archive);
      written_by_ = recipe.generator;
    }
    const auto is_wanted = [&](const std::string& name) {
      return name == recipe.from_file || (to_number(name) && to_number(name) == to_number(recipe.from_file));
    };
    Spool input(context_->state_folder);
    if (!TRY(extract_file(*written_, is_wanted, input)))
      return fail(ErrorKind::reference_failed, "the package's generator wrote no file named {}",
                  recipe.from_file)
          .advise("Fix it, or download the full package from Polygon.");
    return keep(input);
  }

  Package* package_;
  const Context* context_;
  const Options* options_;
  std::map<const Sources*, CompiledProgram> programs_;
  std::unique_ptr<Spool> written_;
  Words written_by_;
  size_t files_ = 0;
  Bytes total_ = 0;
};

}  // namespace

Result<void> generate_cases(Package& package, const Context& context, const Options& options) {
  if (package.recipes.by_case.empty()) return {};
  package.generated = TRY(TemporaryFolder::make(context.state_folder, package_part));
  package.problem.secrets.push_back(package.generated->part_path());
  CaseGenerator generator(package, context, options);
  for (Case& each : package.problem.cases) {
    const auto recipe = package.recipes.by_case.find(each.name);
    if (recipe == package.recipes.by_case.end()) continue;
    std::vector<Error> faults;
    TRY(with_context("case " + each.name, with_retries(faults, context.cancel_fd, [&] {
                       return generator.complete(each, recipe->second);
                     })));
  }
  return {};
}

}  // namespace stockade::judge
