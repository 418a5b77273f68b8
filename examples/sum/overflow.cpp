// Wrong on the second case: the sum needs more than 32 bits.
#include <iostream>

int main() {
  unsigned a = 0;
  unsigned b = 0;
  std::cin >> a >> b;
  std::cout << static_cast<int>(a + b) << '\n';
}
