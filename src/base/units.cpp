#include "base/units.h"

#include <sched.h>

namespace stockade {
namespace {

struct Unit {
  std::string_view spellings;  // separated by commas
  uint64_t scale;
};

constexpr uint64_t second = 1'000'000'000;
constexpr std::array time_units{Unit{"s,sec", second}, Unit{"ms", second / 1000}, Unit{"m,min", 60 * second},
                                Unit{"h", 3600 * second}};
constexpr std::array size_units{Unit{"b,byte,bytes", 1}, Unit{"k,kb,ki,kib", 1_KiB},
                                Unit{"m,mb,mi,mib", 1_MiB}, Unit{"g,gb,gi,gib", 1_GiB},
                                Unit{"t,tb,ti,tib", 1024_GiB}};
constexpr std::array plain_units{Unit{"", 1000}};

// A number without a unit has the first one.
std::optional<uint64_t> scale_of(std::string_view suffix, std::span<const Unit> units) {
  if (suffix.empty()) return units.front().scale;
  for (const Unit& unit : units) {
    if (contains(split(unit.spellings, ','), suffix)) return unit.scale;
  }
  return std::nullopt;
}

// A decimal number times its unit, rounded down. The arithmetic is exact: 0.3s is not 0.299999999s.
Result<uint64_t> parse_scaled(std::string_view text, std::span<const Unit> units, std::string_view what,
                              std::string_view examples) {
  __extension__ using Wide = unsigned __int128;
  constexpr uint64_t largest = uint64_t{1} << 62;
  constexpr size_t most_decimals = 18;

  const std::string lower = lowercase(trim(text));
  const std::string_view number = std::string_view(lower).substr(0, lower.find_first_not_of("0123456789."));
  const std::string_view whole = number.substr(0, number.find('.'));
  const std::string_view decimals = number.substr(std::min(whole.size() + 1, number.size()));
  const auto scale = scale_of(trim(std::string_view(lower).substr(number.size())), units);
  if (!scale || whole.size() + decimals.size() == 0 || mentions(decimals, '.')) {
    return Failure({.kind = ErrorKind::invalid_request,
                    .message = lower.starts_with('-') ? str("'{}' is negative", text)
                                                      : str("'{}' is not a {}", text, what),
                    .remedy = str("Write it as {}.", examples)});
  }

  Wide fraction = 0;
  Wide denominator = 1;
  for (const char digit : decimals.substr(0, most_decimals)) {
    fraction = (fraction * 10) + static_cast<unsigned>(digit - '0');
    denominator *= 10;
  }
  const Wide count = whole.empty() ? 0 : to_number(whole).value_or(UINT64_MAX);
  const Wide total = (count * *scale) + (fraction * *scale / denominator);
  if (total > largest) return invalid("'{}' is too large", text);
  return static_cast<uint64_t>(total);
}

std::string rounded(double value, int decimals) {
  std::string text = str("{:.{}f}", value, decimals);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

Result<Duration> parse_time(std::string_view text) {
  return Duration(TRY(parse_scaled(text, time_units, "time", "500ms, 2s, 10m or 1.5 (seconds)")));
}

Result<Bytes> parse_size(std::string_view text) {
  return parse_scaled(text, size_units, "size", "64K, 256M, 1GiB or a number of bytes");
}

Result<uint64_t> parse_thousandths(std::string_view text) {
  return parse_scaled(text, plain_units, "number", "2 or 0.5");
}

Result<std::vector<uint32_t>> parse_cpu_list(std::string_view text) {
  std::vector<uint32_t> cpus;
  for (const std::string_view range : split(text, ',')) {
    const size_t dash = range.find('-');
    const auto first = to_number(trim(range.substr(0, dash)));
    const auto last = dash == std::string_view::npos ? first : to_number(trim(range.substr(dash + 1)));
    if (!first || !last || *first > *last || *last >= CPU_SETSIZE) {
      cpus.clear();
      break;
    }
    for (auto cpu = static_cast<uint32_t>(*first); cpu <= *last; ++cpu) {
      if (!contains(cpus, cpu)) cpus.push_back(cpu);
    }
  }
  if (cpus.empty()) return invalid("'{}' is not a list of processors, such as 3 or 0,2-3", text);
  return cpus;
}

std::string format_time(Duration time) {
  return time < 1s ? rounded(in_seconds(time) * 1000, 1) + "ms" : rounded(in_seconds(time), 3) + "s";
}

std::string format_size(Bytes size) {
  if (size < 1_KiB) return str("{} {}", size, size == 1 ? "byte" : "bytes");
  constexpr std::string_view letters = "KMGT";
  size_t step = 0;
  double count = static_cast<double>(size) / 1024;
  for (; count >= 1024 && step + 1 < letters.size(); ++step) count /= 1024;
  return rounded(count, 1) + letters[step];
}

}  // namespace stockade
