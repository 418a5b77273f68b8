// The front of a filter: a binary search over ranges of system call numbers.
//
// The kernel takes about a microsecond to load each instruction, on every run. libseccomp spends one or more
// on each call; but neighbouring calls mostly share a verdict, so ranges need a fraction of that.
#include "box/seccomp/profile.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <algorithm>
#include <optional>
#include <span>

namespace stockade {
namespace {

// From `first` up to the next range.
struct Range {
  uint32_t first = 0;
  std::optional<uint32_t> verdict;
};

std::vector<Range> ranges_of(const std::map<uint32_t, uint32_t>& verdicts) {
  std::vector<Range> ranges{{}};
  for (const auto& [call, verdict] : verdicts) {
    if (ranges.back().first == call) ranges.pop_back();
    if (ranges.empty() || ranges.back().verdict != verdict) ranges.push_back({call, verdict});
    ranges.push_back({call + 1, std::nullopt});
  }
  return ranges;
}

// The code is a check of the ABI, one comparison between each two ranges, and one return for each verdict.
class Assembler {
 public:
  explicit Assembler(std::span<const Range> ranges) : first_return_(preamble + ranges.size() - 1) {
    for (const Range& range : ranges) {
      if (range.verdict && !contains(returns_, *range.verdict)) returns_.push_back(*range.verdict);
    }
  }

  size_t size() const { return first_return_ + returns_.size(); }

  std::string assemble(std::span<const Range> ranges, uint32_t arch) {
    code_.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)));
    jump(BPF_JEQ, arch, code_.size() + 1, size());
    code_.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)));
    search(ranges);
    for (const uint32_t verdict : returns_) code_.push_back(BPF_STMT(BPF_RET | BPF_K, verdict));
    return {reinterpret_cast<const char*>(code_.data()), code_.size() * sizeof(sock_filter)};
  }

 private:
  static constexpr size_t preamble = 3;

  void jump(uint16_t test, uint32_t value, size_t if_true, size_t if_false) {
    const auto offset = [next = code_.size() + 1](size_t target) {
      return static_cast<uint8_t>(target - next);
    };
    code_.push_back(
        {static_cast<uint16_t>(BPF_JMP | test | BPF_K), offset(if_true), offset(if_false), value});
  }

  // Where to go for `ranges`, whose comparisons, if they need any, start at `start`.
  size_t entry(std::span<const Range> ranges, size_t start) const {
    if (ranges.size() > 1) return start;
    const auto verdict = ranges.front().verdict;
    return verdict
               ? first_return_ + static_cast<size_t>(std::ranges::find(returns_, *verdict) - returns_.begin())
               : size();
  }

  void search(std::span<const Range> ranges) {
    if (ranges.size() == 1) return;
    const auto lower = ranges.first(ranges.size() / 2);
    const auto upper = ranges.subspan(lower.size());
    jump(BPF_JGE, upper.front().first, entry(upper, code_.size() + lower.size()),
         entry(lower, code_.size() + 1));
    search(lower);
    search(upper);
  }

  size_t first_return_;
  std::vector<uint32_t> returns_;
  std::vector<sock_filter> code_;
};

}  // namespace

std::string compile_ranges(const std::map<uint32_t, uint32_t>& verdicts, uint32_t arch) {
  const std::vector<Range> ranges = ranges_of(verdicts);
  Assembler assembler(ranges);
  return verdicts.empty() || assembler.size() > UINT8_MAX ? "" : assembler.assemble(ranges, arch);
}

}  // namespace stockade
