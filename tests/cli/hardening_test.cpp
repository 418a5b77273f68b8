// The executables are built as SECURITY.md says.
#include "support/host.h"

namespace stockade::test {
namespace {

TEST(Hardening, IsInBothExecutables) {
  for (const char* program : {"stockade", "stockade-warden"}) {
    const std::string elf = Folder().sh(str("readelf -Whlds $(command -v {})", program)).out;
    for (const char* mark : {"DYN (", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail", "__chk_fail"})
      EXPECT_TRUE(elf.find(mark) != std::string::npos) << program << " lacks " << mark;
    EXPECT_THAT(Folder().sh(str("readelf -Wl $(command -v {}) | grep GNU_STACK", program)),
                Prints(HasSubstr(" RW  ")));
  }
}

TEST(Hardening, WardenNeedsNoLibrary) {
  EXPECT_THAT(Folder().sh("readelf -Wld $(command -v stockade-warden)"),
              Prints(AllOf(Not(HasSubstr("INTERP")), Not(HasSubstr("NEEDED")))));
}

}  // namespace
}  // namespace stockade::test
