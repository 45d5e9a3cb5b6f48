#include <atomic>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "gtest_parallel/protocol/claims.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/protocol/preview.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

std::string Framed(const std::string& payload) {
  std::string stream;
  const size_t begun = BeginFrame(stream);
  stream += payload;
  EndFrame(stream, begun);
  return stream;
}

TEST(Preview, ShowsOnlyWhileItIsWatchedAndUntilTheBytesAreSent) {
  Preview preview;
  EXPECT_FALSE(preview.Show("ab"));
  preview.NoteSent(2);
  preview.Watch(true);
  EXPECT_TRUE(preview.Show("cd"));
  EXPECT_TRUE(preview.Show("cdef"));
  EXPECT_EQ(preview.From(0), "");  // The socket has "ab".
  EXPECT_EQ(preview.From(2), "cdef");
  EXPECT_EQ(preview.From(5), "f");
  EXPECT_FALSE(preview.Show(std::string(sizeof preview, 'x')));
  preview.NoteSent(7);
  EXPECT_EQ(preview.From(5), "");
  EXPECT_TRUE(preview.Show("j"));
  EXPECT_EQ(preview.From(9), "j");
}

TEST(Frames, ComeOutWholeHoweverTheStreamIsCut) {
  std::mt19937 random(1);
  std::vector<std::string> sent;
  std::string stream;
  for (int i = 0; i < 200; ++i)
    stream +=
        Framed(sent.emplace_back(random() % 50, static_cast<char>(random())));
  FrameReader reader(50);
  std::vector<std::string> received;
  for (size_t at = 0, size = 0; at < stream.size(); at += size) {
    size = 1 + random() % 30;
    reader.Inbox() += stream.substr(at, size);
    for (auto next = reader.Next(); next.value(); next = reader.Next())
      received.emplace_back(**next);
  }
  EXPECT_EQ(received, sent);
}

TEST(Frames, OneStrayByteIsFoundAtOnce) {
  FrameReader reader(50);
  reader.Inbox() += "x";
  EXPECT_FALSE(reader.Next().ok());
}

TEST(Frames, AnOverlongOneIsRefusedByItsHeader) {
  FrameReader reader(50);
  reader.Inbox() += Framed(std::string(51, 'x')).substr(0, 10);
  EXPECT_EQ(reader.Next().status().message(),
            "a message of 51 bytes, past the limit of 50");
}

std::string PayloadOf(OwnEvent event) {
  std::string stream;
  Post(WorkerMessage{Duration(7), 9, std::move(event)}, stream);
  FrameReader reader(stream.size());
  reader.Inbox() = stream;
  return std::string(reader.Next().value().value());
}

PartRecorded Failure() {
  return {{false, "a.cc", 3, std::string("\xff\0z", 3), {"outer", "inner"}, 0}};
}

TEST(Messages, KeepEveryByteOfAFailure) {
  const WorkerMessage message =
      Decode<WorkerMessage>(PayloadOf(Failure())).value();
  EXPECT_EQ(message.at, Duration(7));
  EXPECT_EQ(message.log_size, 9U);
  const Part& part =
      std::get<PartRecorded>(std::get<OwnEvent>(message.body)).part;
  EXPECT_EQ(FormatPart(part), FormatPart(Failure().part));
  EXPECT_EQ(part.trace, Failure().part.trace);
}

TEST(Messages, AreRefusedIfCutShortOrPadded) {
  const std::string payload = PayloadOf(Failure());
  for (size_t size = 0; size < payload.size(); ++size)
    EXPECT_FALSE(Decode<WorkerMessage>(payload.substr(0, size))) << size;
  EXPECT_FALSE(Decode<WorkerMessage>(payload + "x"));
}

TEST(Messages, DoNotLetAWorkerSayHowItEnded) {
  std::string payload = PayloadOf(FailFastSet());
  ASSERT_TRUE(Decode<WorkerMessage>(payload));
  for (size_t kind = std::variant_size_v<OwnEvent>;
       kind < std::variant_size_v<Event>; ++kind) {
    payload.back() = static_cast<char>(kind);
    EXPECT_FALSE(Decode<WorkerMessage>(payload)) << kind;
  }
  EXPECT_FALSE(
      Decode<WorkerMessage>(PayloadOf(TestFinished{0, Outcome::kCancelled})));
  EXPECT_FALSE(
      Decode<WorkerMessage>(PayloadOf(SubtestEnded{0, Outcome::kCrashed})));
}

TEST(Messages, RefuseACatalogWhoseIndicesLeadNowhere) {
  Description description;
  description.catalog.binaries.emplace_back();
  description.catalog.AddSuite("S", std::nullopt);
  internal::Test& test = description.catalog.AddTest("T", "a.cc", 1);
  std::string sound;
  Encode(description, sound);
  EXPECT_EQ(Decode<Description>(sound).value().catalog.FullName(0), "S.T");
  test.file = 1;
  std::string damaged;
  Encode(description, damaged);
  EXPECT_FALSE(Decode<Description>(damaged));
}

// Binaries of other releases read these two.
TEST(Roles, OfTheWrapperKeepTheirWording) {
  EXPECT_EQ(FormatRole(ActStock()), "stock");
  EXPECT_EQ(FormatRole(Describe{7, "/a b"}), "describe 7 /a b");
  EXPECT_EQ(std::get<Describe>(ParseRole("describe 7 /a b").value()).path,
            "/a b");
  EXPECT_FALSE(ParseRole("serve nonsense"));
}

TEST(Claims, GiveEachTestToTheWorkerOrBackButNeverBoth) {
  std::atomic<uint64_t> word{0};
  const Claims claims(word);
  for (size_t keep = 0; keep < 200; ++keep) {
    claims.Open(100000);
    size_t claimed = 0;
    std::thread worker([&] {
      while (claims.ClaimNext()) ++claimed;
    });
    const size_t kept = claims.CutTo(keep);
    worker.join();
    ASSERT_EQ(claimed, kept);
    ASSERT_GE(kept, keep);
  }
}

TEST(Claims, AreNotRaisedByALaterCut) {
  std::atomic<uint64_t> word{0};
  const Claims claims(word);
  claims.Open(10);
  EXPECT_EQ(claims.CutTo(2), 2U);
  EXPECT_EQ(claims.CutTo(5), 2U);
}

}  // namespace

}  // namespace gtest_parallel::internal
