#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "adaptive/merge_maps.h"
#include "runner/parcel.h"
#include "runner/parcel_packing.h"
#include "session/session.h"
#include "twin_cluster.h"

namespace skewproof::runner {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

constexpr int64_t kMb = 1 << 20;

TEST(PackParcels, DealsSmallTasksOutInOneWave) {
  EXPECT_THAT(PackParcels(5, kMb, 2), ElementsAre(ElementsAre(0, 2, 4), ElementsAre(1, 3)));
  EXPECT_THAT(PackParcels(1, 4096 * kMb, 2), ElementsAre(ElementsAre(0)));
}

TEST(PackParcels, GivesEachTaskOnceAndAParcelAGigabyteAtMost) {
  std::vector<int> times(40'000);
  for (const auto& parcel : PackParcels(times.size(), 128 * kMb * std::ssize(times), 300)) {
    EXPECT_THAT(parcel.size(), testing::AllOf(testing::Gt(0), testing::Le(8)));
    for (const size_t task : parcel) ++times.at(task);
  }
  EXPECT_THAT(times, testing::Each(1));
}

adaptive::Merging MergingOf(size_t maps, int64_t partitions, int64_t bytes, int64_t least = kMb) {
  return adaptive::DecideMerging({std::vector<shuffle::MapId>(maps), partitions, bytes}, least,
                                 adaptive::MakeSizing({}, 100, 1, 4096 * kMb, 0), "");
}

TEST(MergeMaps, MergesUntilReadsAreLarge) {
  const adaptive::Merging merging = MergingOf(1000, 500, 1000 * 500 * kMb / 4);
  EXPECT_THAT(merging.groups, testing::AllOf(SizeIs(125), testing::Each(SizeIs(8))));
  EXPECT_TRUE(merging.decision.value().applied);
}

TEST(MergeMaps, SaysWhyNot) {
  EXPECT_THAT(MergingOf(100, 50, 100 * 50 * kMb).decision.value().reason, HasSubstr("at least"));
  EXPECT_THAT(MergingOf(1000, 1, kMb).decision.value().reason, HasSubstr("too few"));
  EXPECT_THAT(MergingOf(1000, 500, 1000 * kMb, 0).groups, SizeIs(0));
}

class OnCluster : public testing::Test {
 protected:
  ~OnCluster() override { fs::remove_all(scratch_); }

  const fs::path scratch_ = testing::TempDir() + "cluster-" + std::to_string(getpid());
  MemoryBudget budget_{1024 * kMb};
  const std::unique_ptr<TaskRunner> threads_ = MakeThreadRunner(1, budget_);
  const std::shared_ptr<TwinCluster> cluster_ = std::make_shared<TwinCluster>();
  std::unique_ptr<ClusterRunner> runner_ = MakeClusterRunner(cluster_, {scratch_}, *threads_);
};

TEST_F(OnCluster, RunsATinyLastStageOnTheDriverAndLeavesNoFile) {
  session::Result result = session::Session(budget_, *runner_)
                               .Execute("SELECT count(*) FROM range(200000) GROUP BY id % 2 = 3");
  EXPECT_THAT(cluster_->job_names, ElementsAre("Check scratch", HasSubstr("Range, HashAggregate")));
  runner_.reset();
  EXPECT_EQ(ValueAt(*result.rows->Next().value().columns[0], 0).integer(), 200'000);
  EXPECT_EQ(fs::directory_iterator(scratch_)->status().permissions(), fs::perms::owner_all);
  result = {};
  EXPECT_TRUE(fs::is_empty(scratch_));
}

TEST_F(OnCluster, ReadsTheSmallSideOfAJoinOnTheDriverAndOtherTablesOnWorkers) {
  session::Session session(budget_, *runner_);
  const std::string table = (scratch_ / "table").native();
  session.Execute("INSERT OVERWRITE DIRECTORY '" + table +
                  "' USING parquet SELECT id FROM range(9)");
  cluster_->job_names.clear();
  session.Execute("SELECT count(*) FROM range(100000) JOIN parquet.`" + table + "` USING (id)");
  session.Execute("SELECT sum(id) FROM parquet.`" + table + "`");
  EXPECT_THAT(cluster_->job_names, ElementsAre(HasSubstr("HashJoin"), HasSubstr("Scan parquet")));
}

TEST_F(OnCluster, LeavesToWorkersASmallStageThatTheUserHasSpread) {
  session::Session(budget_, *runner_)
      .Execute("SELECT md5(string(id)) FROM (SELECT /*+ REPARTITION(20) */ id FROM range(100))");
  EXPECT_THAT(cluster_->job_names.back(), HasSubstr("(20 tasks)"));
}

TEST_F(OnCluster, ALateAttemptLeavesNoFile) {
  const std::string write =
      "INSERT OVERWRITE DIRECTORY '" + (scratch_ / "out").native() + "' USING csv ";
  for (const std::string& start : {write, std::string()}) {
    runner_ = MakeClusterRunner(cluster_, {scratch_}, *threads_);
    session::Session(budget_, *runner_).Execute(start + "SELECT id FROM range(9)");
    runner_.reset();
    fs::remove_all(scratch_ / "out");
    EXPECT_THROW(Worker(64 * kMb).Run(cluster_->last_parcel, {99}), Error);
    EXPECT_TRUE(fs::is_empty(scratch_));
  }
}

TEST_F(OnCluster, ThrowsAFailureOfTheDiskUntilTheLastAttempt) {
  const auto values = plan::MakePlan(plan::Range{}, {}, {});
  const exec::Task task{.fragment = plan::MakeAbove(plan::Exchange{}, values),
                        .inputs = {{0, exec::RowsInput{}}}};
  const std::string parcel = Encode(
      Parcel{.folder = {"/dev/null/scratch"}, .most_reply_bytes = kMb, .work = std::vector{task}});
  Worker worker(64 * kMb);
  EXPECT_THROW(worker.Run(parcel, {1, false}), Error);
  EXPECT_EQ(DecodeReply(worker.Run(parcel, {2, true})).results.at(0).error_class,
            "TASK_WRITE_FAILED");
}

}  // namespace
}  // namespace skewproof::runner
