// The ring and the mailbox between two threads.
#include <thread>

#include "pipeline/mailbox.hpp"
#include "pipeline/ring.hpp"
#include "support/helpers.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

using Numbers = std::vector<int>;
using testing::Each;

constexpr int kRounds = 2000;
const StopFlag kNever = false;

void dawdle(sdk::Random& random) {
  if (random.below(16) == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

TEST(Ring, DeliversEverySlotWholeOnceAndInOrder) {
  for (const int slots : {1, 2, 5}) {
    Ring<Numbers> ring(slots, 64);
    std::atomic<int> written = 0;
    std::jthread writer([&] {
      sdk::Random random(1);
      for (int i = 0; i < kRounds; ++i) {
        Numbers& slot = ring.begin_write();
        std::fill_n(slot.begin(), 32, i);
        dawdle(random);
        std::fill(slot.begin() + 32, slot.end(), i);
        written.store(i + 1, std::memory_order_relaxed);
        ring.end_write();
      }
    });
    sdk::Random random(2);
    for (int i = 0; i < kRounds; ++i) {
      const Numbers& slot = ring.begin_read(kNever);
      dawdle(random);
      EXPECT_EQ(slot, Numbers(64, i));
      EXPECT_LE(written.load(std::memory_order_relaxed), i + slots);
      ring.end_read();
    }
  }
}

TEST(Ring, TheReaderGetsWhatWasWrittenAndThenTheWritersFailure) {
  Ring<int> ring(2, 0);
  std::jthread writer([&] {
    ring.begin_write() = 7;
    ring.end_write();
    ring.close(std::make_exception_ptr(std::domain_error("broke")));
  });
  EXPECT_EQ(ring.begin_read(kNever), 7);
  ring.end_read();
  EXPECT_THROW(ring.begin_read(kNever), std::domain_error);
}

TEST(Ring, WaitsEndOnAStopOrAClose) {
  Ring<int> ring(1, 0);
  StopFlag stop = false;
  std::jthread stopper([&] { stop = true; });
  EXPECT_THROW(ring.begin_read(stop), sdk::Error);

  ring.begin_write();
  ring.end_write();
  std::jthread writer([&] { EXPECT_THROW(ring.begin_write(), std::domain_error); });
  ring.close(std::make_exception_ptr(std::domain_error("broke")));
}

TEST(Mailbox, GivesExactlyTheVersionAskedForAndFreesOlderOnes) {
  Mailbox<Numbers> mailbox;
  std::jthread learner([&] {
    sdk::Random random(1);
    for (int version = 0; version < kRounds; ++version) {
      dawdle(random);
      mailbox.publish(version, std::make_shared<Numbers>(64, version));
    }
  });
  sdk::Random random(2);
  std::weak_ptr<const Numbers> older;
  for (int version = 0; version < kRounds; ++version) {
    const auto snapshot = mailbox.take(version);
    dawdle(random);
    EXPECT_THAT(*snapshot, Each(version));
    EXPECT_TRUE(older.expired());
    older = snapshot;
  }
  std::jthread closer([&] { mailbox.close(); });
  EXPECT_THROW(mailbox.take(kRounds), sdk::Error);
}

}  // namespace
}  // namespace tandem
