#include "runner/inventory.h"

#include "runner/parallel_map.h"

namespace stockade {

Result<void> for_each_inventory_entry(const Context& context, std::span<const Language> languages,
                                      Duration longest_life,
                                      const std::function<void(const Language&, json::object)>& visit) {
  constexpr size_t toolchains_at_once = 3;
  const auto prepare = [&](size_t number) {
    return
        [&, number](size_t /*thread*/) { return inventory_entry(context, languages[number], longest_life); };
  };
  ParallelMap<Result<json::object>> entries({languages.size(), prepare, languages.size()},
                                            toolchains_at_once);
  for (size_t number = 0; number < languages.size(); ++number)
    visit(languages[number], TRY(entries.take(number)));
  return {};
}

}  // namespace stockade
