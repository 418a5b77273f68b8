// What comes from a box is hostile.
#include <rapidcheck.h>

#include <cstring>

#include "protocol/frame.h"
#include "support/boxes.h"

namespace stockade::test {
namespace {

std::string frame_of(const Message& message) {
  std::string bytes;
  append_frame(bytes, message);
  return bytes;
}

const std::vector<Message>& samples() {
  static const std::vector<Message> messages{
      Start{.command = {"a", ""},
            .limits = {.cpu_time = 3s},
            .confinement = {{Limit::cpus}},
            .streams = {{{1, 2}}}},
      Report{.evidence = {.fault = Error{.message = "m"}, .signal = 9, .stopped_for = Limit::disk},
             .not_copied = {"x"}},
      Data{7, std::string("\0\xff", 2)}, NativePlan{}, Cancel{}};
  return messages;
}

TEST(Frame, IsTakenOnlyWholeAndUnchanged) {
  for (const Message& message : samples()) {
    const std::string frame = frame_of(message);
    for (size_t size = 0; size < frame.size(); ++size) {
      std::string_view part = std::string_view(frame).substr(0, size);
      ASSERT_FALSE(must(take_frame(part)));
      ASSERT_EQ(part.size(), size);
    }
    const std::string stream = frame + "rest";
    std::string_view bytes = stream;
    EXPECT_EQ(frame_of(must(take_frame(bytes)).value_or(End{})), frame);
    EXPECT_EQ(bytes, "rest");
  }
}

TEST(Frame, HugeOrForeignOneIsRefusedAtItsHeader) {
  for (const size_t byte : {3U, 4U, 7U}) {
    std::string frame = frame_of(Cancel{});
    frame[byte] = '\x7f';
    std::string_view bytes = frame;
    EXPECT_FALSE(take_frame(bytes)) << byte;
  }
}

TEST(Frame, DamagedOneIsRefusedOrWellFormed) {
  EXPECT_TRUE(rc::check([](uint8_t sample, const std::vector<std::pair<uint16_t, char>>& damage) {
    std::string frame = frame_of(samples().at(sample % samples().size()));
    for (const auto& [place, byte] : std::span(damage).first(damage.size() % 4))
      frame[place % frame.size()] = byte;
    std::string_view bytes = frame;
    const auto message = take_frame(bytes);
    return !message || !*message || frame_of(**message).size() == frame.size() - bytes.size();
  }));
}

std::string entry(mode_t mode, std::string_view name, std::string_view content = "") {
  const ArchiveHeader header{mode, static_cast<uint32_t>(name.size()), content.size()};
  std::string bytes(sizeof header, '\0');
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes.append(name).append(content);
}

class Archive : public testing::Test, protected Folder {
 protected:
  Result<void> unpack(std::string archive, Unpacker::Rules rules = {}) const {
    write("into/kept", "old");
    Unpacker unpacker(must(open_folder(*this / "into")), rules);
    return transfer(*text_source(std::move(archive)), unpacker);
  }
};

TEST_F(Archive, CarriesATreeWhole) {
  ASSERT_THAT(sh("mkdir -p from/{empty,sub}; seq 50000 >from/sub/$'odd\\n\\xff'; ln -s sub from/link; : "
                 ">from/nothing"),
              Prints(""));
  Packer packer;
  packer.add_path("tree", *this / "from");
  std::string archive;
  must(transfer(packer, *text_sink(archive, 1_MiB)));
  must(unpack(archive, {.links = true}));
  EXPECT_THAT(sh("diff -r --no-dereference from into/tree"), Prints(""));
}

TEST_F(Archive, WritesNothingOutsideItsFolder) {
  must(unpack(entry(S_IFREG | 04755, "fine", "x")));
  EXPECT_THAT(sh("find into -perm /6000; cat into/fine; ln -s .. into/up"), Prints("x"));
  for (const std::string& name : {std::string("../escaped"), *this / "escaped", std::string("up/escaped")})
    EXPECT_FALSE(unpack(entry(S_IFREG | 0644, name, "x"))) << name;
  EXPECT_FALSE(unpack(entry(S_IFLNK | 0777, "link", "..")));
  EXPECT_FALSE(
      unpack(entry(S_IFLNK | 0777, "link", "..") + entry(S_IFREG | 0644, "link/escaped"), {.links = true}));
  EXPECT_FALSE(unpack(entry(S_IFCHR | 0644, "device")));
  EXPECT_FALSE(has("escaped"));
}

TEST_F(Archive, CutOrOverBudgetLosesNothing) {
  const std::string archive = entry(S_IFREG | 0644, "kept", std::string(10_KiB, 'n'));
  EXPECT_FALSE(unpack(archive.substr(0, archive.size() - 1)));
  EXPECT_THAT(sh("ls -A into; cat into/kept"), Prints("kept\nold"));
  EXPECT_FALSE(unpack(archive, {.budget = 9_KiB}));
  EXPECT_EQ(read("into/kept"), "old");
}

}  // namespace
}  // namespace stockade::test
