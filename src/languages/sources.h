// The files of one program, as its toolchain wants them.
#pragma once

#include "languages/catalog.h"
#include "protocol/archive.h"
#include "protocol/endpoint.h"

namespace stockade {

// An opening that ends in this has the compiler count lines from the source's own first.
constexpr std::string_view line_reset = "\n#line 1\n";

struct Sources {
  const Language* language = nullptr;
  std::vector<File> files;
  std::string entry;  // a file or, in Java, a class
  Words units;        // the files to name to the compiler

  // Where a prelude has moved a file's lines down.
  std::string shifted_file;
  size_t shift = 0;

  // Replaces any file of the same name.
  void put(File file);

  Placeholders placeholders(const Limits& limits) const;
};

// A link in a submitted folder could lead to the answers.
enum class Links : uint8_t { refuse, follow };

// One file, or all that is in a folder but for the `hidden` real paths and names that start with a dot.
Result<std::vector<File>> read_files(const std::string& path, Links links, const Words& hidden = {});

Result<const Language*> detect_language(const std::vector<File>& files, const Catalog& catalog);

// A program of one file is a source, whatever it is called.
void name_as_source(std::vector<File>& files, const Language& language);

// Fixes how the sources were saved: their encoding, line ends and names.
Sources normalize_sources(const Language& language, std::vector<File> files);

// For a program of one source.
void add_prelude(Sources& sources, std::string_view prelude);

// Chooses the units, and the entry: the one `asked` for, else the language's usual one, else `likely`, which
// is the submission's own file where it has only one.
Result<void> choose_entry(Sources& sources, std::string_view asked = "", std::string_view likely = "");

// With no byte order mark, and LF at the end of every line.
std::string normalize_text(std::string_view saved);

std::unique_ptr<Source> archive_of(const std::vector<File>& files);

}  // namespace stockade
