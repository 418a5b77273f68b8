// Succeeds: counts the primes below ten million.
#include <iostream>
#include <vector>

int main() {
  constexpr size_t end = 10'000'000;
  std::vector<bool> composite(end);
  int count = 0;
  for (size_t n = 2; n < end; ++n) {
    if (composite[n]) continue;
    ++count;
    for (size_t multiple = n * n; multiple < end; multiple += n) composite[multiple] = true;
  }
  std::cout << count << " primes\n";
}
