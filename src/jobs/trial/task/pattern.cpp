#include "jobs/trial/task/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "formats/encoding.h"

namespace stockade::trial {
namespace {

// PCRE2's own limit starts again at each position, so the steps are counted here. A count, unlike a clock,
// gives the same result on a busy host.
constexpr uint64_t most_steps = 500'000'000;

int count_step(pcre2_callout_block* /*where*/, void* steps) {
  return ++*static_cast<uint64_t*>(steps) > most_steps ? PCRE2_ERROR_MATCHLIMIT : 0;
}

std::string pcre_message(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

}  // namespace

Result<Pattern> Pattern::compile(std::string_view text) {
  int code = 0;
  size_t offset = 0;
  const std::string source = str("(*ANYCRLF){}", text);
  Pattern pattern;
  pattern.code_.reset(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_AUTO_CALLOUT, &code, &offset, nullptr),
      pcre2_code_free);
  if (!pattern.code_) return invalid("this is not a regular expression: {}", pcre_message(code));
  return pattern;
}

Result<bool> Pattern::is_in(std::string_view text) const {
  const std::shared_ptr<pcre2_match_data> found(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const std::shared_ptr<pcre2_match_context> context(pcre2_match_context_create(nullptr),
                                                     pcre2_match_context_free);
  if (!found || !context) return Failure(system_error(ENOMEM, "search a file"));
  uint64_t steps = 0;
  pcre2_set_callout(context.get(), count_step, &steps);
  pcre2_set_heap_limit(context.get(), 256_MiB / 1_KiB);
  const std::string valid = valid_utf8(text);
  const int code = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(valid.data()), valid.size(), 0, 0,
                               found.get(), context.get());
  if (code >= 0 || code == PCRE2_ERROR_NOMATCH) return code >= 0;
  return invalid("the search gave up: {}", pcre_message(code));
}

}  // namespace stockade::trial
