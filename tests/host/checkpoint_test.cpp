#include "experiment/checkpoint.hpp"

#include <cstring>

#include "experiment/run_folder.hpp"
#include "support/helpers.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/tensor.hpp"

namespace tandem {
namespace {

Checkpoint random_checkpoint(int64_t iteration) {
  sdk::Random random(iteration);
  Checkpoint checkpoint{{iteration, iteration << 33, random.uniform()}, {}};
  for (int i = 0; i < 5; ++i) {
    const int64_t rows = random.below(4);
    std::vector<double> values(rows * 3);
    for (double& value : values) value = random.normal();
    checkpoint.archive.put(std::to_string(i), *sdk::TensorView(values.data(), {rows, 3}));
  }
  return checkpoint;
}

TEST(Checkpoint, RoundTrips) {
  for (int seed = 0; seed < 50; ++seed) {
    const Checkpoint before = random_checkpoint(seed);
    const Checkpoint after = decode_checkpoint(encode_checkpoint(before), "file");
    EXPECT_EQ(after.progress.env_steps, before.progress.env_steps);
    EXPECT_EQ(after.progress.seconds, before.progress.seconds);
    for (const auto& [name, tensor] : before.archive.tensors) {
      EXPECT_EQ(after.archive.at(name).bytes, tensor.bytes);
      EXPECT_EQ(after.archive.at(name).shape, tensor.shape);
    }
  }
}

TEST(Checkpoint, EveryCutAndEveryFlippedByteIsNoticed) {
  const std::string whole = encode_checkpoint(random_checkpoint(1));
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << (i % 8)));
    for (const std::string& bytes : {whole.substr(0, i), flipped}) {
      EXPECT_THAT(refusal([&] { decode_checkpoint(bytes, "file"); }), HasSubstr("file is damaged"));
    }
  }
}

TEST(Checkpoint, ANewerFormatIsNotCalledDamaged) {
  std::string bytes = encode_checkpoint(random_checkpoint(1));
  bytes[8] = 2;
  const uint32_t checksum = crc32(std::string_view(bytes).substr(0, bytes.size() - 4));
  std::memcpy(&bytes[bytes.size() - 4], &checksum, 4);
  EXPECT_THAT(refusal([&] { decode_checkpoint(bytes, "file"); }), HasSubstr("upgrade Tandem"));
}

TEST(Archive, RefusesAnotherShape) {
  Archive archive;
  archive.put("x", *sdk::TensorView(std::vector<float>(3)));
  const std::vector<float> longer(4);
  EXPECT_THAT(refusal([&] { archive.get("x", *sdk::TensorView(longer)); }), HasSubstr("[3]"));
}

TEST(RunFolder, KeepsTheNewestAndOffersTheLastWholeOne) {
  const TestFolder temporary;
  const RunFolder folder = RunFolder::create(temporary.path() / "my run");
  temporary.write("my run/manifest.json", "{}");
  for (const int iteration : {8, 9, 10, 11})
    folder.write_checkpoint(random_checkpoint(iteration), 3);
  EXPECT_FALSE(fs::exists(folder.path() / "checkpoints/000000008.ckpt"));
  EXPECT_EQ(folder.read_checkpoint("").progress.iteration, 11);

  temporary.write("my run/checkpoints/000000011.ckpt", "");
  temporary.write("my run/checkpoints/000000010.ckpt", "");
  const fs::path whole = folder.path() / "checkpoints/000000009.ckpt";
  EXPECT_THAT(
      refusal([&] { folder.read_checkpoint("resume"); }),
      AllOf(HasSubstr("000000011.ckpt is damaged"), HasSubstr("resume '" + whole.string() + "'")));
  EXPECT_EQ(RunFolder::open(whole).read_checkpoint("").progress.iteration, 9);
}

TEST(RunFolder, IsNeverSharedOrOverwritten) {
  const TestFolder temporary;
  const RunFolder first = RunFolder::create_under(temporary.path(), "../a b");
  EXPECT_EQ(first.path().parent_path(), temporary.path());
  EXPECT_NE(RunFolder::create_under(temporary.path(), "../a b").path(), first.path());
  EXPECT_THAT(refusal([&] { RunFolder::create(first.path()); }), HasSubstr("another process"));
  EXPECT_THAT(refusal([&] { RunFolder::create(temporary.path()); }), HasSubstr("already holds"));
}

}  // namespace
}  // namespace tandem
