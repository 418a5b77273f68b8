// Run by the build: compiles profiles into a source file that defines what builtin.h declares.
//
//   embed-seccomp OUTPUT.cpp PROFILE.json...
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "box/seccomp/profile.h"

namespace stockade {
namespace {

Result<void> embed(const std::string& output, std::span<char*> profiles) {
  std::string source = "#include \"box/seccomp/builtin.h\"\n";
  for (const std::string path : profiles) {
    const std::string code = TRY(with_context(path, compile_profile(TRY(read_file(path)), Author::stockade)));
    const std::string file = base_name(path);
    source +=
        str("constinit const std::string_view stockade::builtin::{}{{\"", file.substr(0, file.find('.')));
    for (const char byte : code) source += str("\\x{:02x}", static_cast<unsigned char>(byte));
    source += str("\", {}}};\n", code.size());
  }
  unlink(output.c_str());
  return create_file(output, source);
}

}  // namespace
}  // namespace stockade

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  // Or it would ask the kernel of the machine that builds, which may lack SCMP_ACT_NOTIFY.
  seccomp_api_set(5);
  const auto embedded = stockade::embed(argv[1], {argv + 2, argv + argc});
  if (!embedded) best_effort(stockade::write_all(STDERR_FILENO, embedded.error().describe() + "\n"));
  return embedded ? EXIT_SUCCESS : EXIT_FAILURE;
}
