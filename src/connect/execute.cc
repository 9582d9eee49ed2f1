#include "connect/execute.h"

#include <spark/connect/base.pb.h>

#include <algorithm>

#include "column/select.h"
#include "connect/arrow_stream.h"
#include "connect/failure.h"

namespace skewproof::connect {
namespace {

using Response = proto::ExecutePlanResponse;

constexpr std::chrono::seconds kProgressInterval(1);

// A batch that is larger goes in several responses. Only a row with a huge value makes one.
size_t ChunkBytes(const proto::ExecutePlanRequest& request) {
  constexpr int64_t kLeast = 1 << 10;
  constexpr int64_t kMost = 64 << 20;
  for (const auto& option : request.request_options()) {
    const proto::ResultChunkingOptions& chunking = option.result_chunking_options();
    if (!chunking.allow_arrow_batch_chunking()) continue;
    if (!chunking.has_preferred_arrow_chunk_size()) return kMost;
    return std::clamp(chunking.preferred_arrow_chunk_size(), kLeast, kMost);
  }
  return std::string::npos;
}

class Execution {
 public:
  Execution(const proto::ExecutePlanRequest& request, ClientSession& session, Operation& operation,
            int64_t batch_bytes)
      : request_(request), session_(session), operation_(operation), batch_bytes_(batch_bytes) {}

  void Run() {
    const proto::Plan& plan = request_.plan();
    if (!plan.has_root() && !plan.has_command()) {
      // On this class the client stops compressing its plans.
      throw Error("CONNECT_INVALID_PLAN.CANNOT_PARSE", "The plan is empty or compressed.");
    }
    const Caller caller{.poll = [this] { Poll(); },
                        .on_progress = [this](const events::Stage& stage) { NoteProgress(stage); }};
    std::optional<session::Result> result;
    session_.engine().Use(caller, [&](session::Session& /*session*/, Frames& frames) {
      if (plan.has_root()) {
        result = frames.Execute(plan.root(), next_);
      } else {
        frames.Execute(plan.command(), next_);
        operation_.Settle();
      }
    });
    if (result) {
      SendRows(*result);
      result.reset();
    } else if (next_.ByteSizeLong() > 0 || !operation_.reattachable()) {
      Send(std::move(next_));
    }
    if (operation_.reattachable()) {
      Response complete;
      complete.mutable_result_complete();
      Send(std::move(complete));
    }
  }

 private:
  void Send(Response response) {
    response.set_session_id(session_.id());
    response.set_server_side_session_id(session_.server_side_id());
    response.set_operation_id(operation_.id());
    response.set_response_id(std::to_string(operation_.NextNumber()));
    const auto bytes = static_cast<int64_t>(response.ByteSizeLong());
    operation_.Add(std::make_shared<const Response>(std::move(response)), bytes);
  }

  void NoteProgress(const events::Stage& stage) {
    const auto done = static_cast<int64_t>(stage.tasks.size());
    auto& stages = *progress_.mutable_stages();
    if (stages.empty() || stages.rbegin()->stage_id() != stage.id) stages.Add();
    auto& info = *stages.rbegin();
    info.set_stage_id(stage.id);
    info.set_num_tasks(stage.task_count);
    info.set_num_completed_tasks(done);
    info.set_done(done == stage.task_count);
  }

  // This runs in the session's turn, so it must not wait for the client.
  void Poll() {
    if (operation_.is_interrupted()) ThrowCancelled();
    if (Clock::now() < next_report_ || !operation_.HasRoom()) return;
    next_report_ = Clock::now() + kProgressInterval;
    Response response;
    *response.mutable_execution_progress() = progress_;
    Send(std::move(response));
  }

  void SendRows(const session::Result& result) {
    while (const std::optional<Batch> batch = result.rows->Next()) Gather(result.fields, *batch);
    // The client needs a batch even when there are no rows.
    if (!gathered_.empty() || sent_rows_ == 0) SendGathered(result.fields);
  }

  void Gather(std::span<const Field> fields, const Batch& batch) {
    const int64_t bytes = DecodedBytes(batch);
    if (bytes > batch_bytes_ && batch.rows > 1) {
      const size_t half = batch.rows / 2;
      Gather(fields, Slice(batch, 0, half));
      Gather(fields, Slice(batch, half, batch.rows - half));
      return;
    }
    if (!gathered_.empty() && gathered_bytes_ + bytes > batch_bytes_) SendGathered(fields);
    gathered_.push_back(batch);
    // Rows without columns fill a batch too.
    gathered_bytes_ += std::max(bytes, static_cast<int64_t>(batch.rows));
  }

  void SendGathered(std::span<const Field> fields) {
    int64_t rows = 0;
    for (const Batch& batch : gathered_) rows += static_cast<int64_t>(batch.rows);
    std::string data = EncodeArrowStream(fields, gathered_);
    gathered_.clear();
    gathered_bytes_ = 0;
    const size_t chunk_bytes = ChunkBytes(request_);
    const size_t chunks = CeilDiv(data.size(), chunk_bytes);
    for (size_t chunk = 0; chunk < chunks; ++chunk) {
      Response::ArrowBatch& batch = *next_.mutable_arrow_batch();
      batch.set_row_count(rows);
      batch.set_start_offset(sent_rows_);
      if (chunks == 1) {
        batch.mutable_data()->swap(data);
      } else {
        batch.set_data(data.substr(chunk * chunk_bytes, chunk_bytes));
        batch.set_chunk_index(static_cast<int64_t>(chunk));
        batch.set_num_chunks_in_batch(static_cast<int64_t>(chunks));
      }
      Send(std::exchange(next_, {}));
    }
    sent_rows_ += rows;
  }

  const proto::ExecutePlanRequest& request_;
  ClientSession& session_;
  Operation& operation_;
  const int64_t batch_bytes_;

  // The schema travels with the first rows, since the client acknowledges each response by a call.
  Response next_;
  std::vector<Batch> gathered_;
  int64_t gathered_bytes_ = 0;
  int64_t sent_rows_ = 0;
  Response::ExecutionProgress progress_;
  Clock::time_point next_report_ = Clock::now() + kProgressInterval;
};

}  // namespace

void Execute(const proto::ExecutePlanRequest& request, ClientSession& session, Operation& operation,
             int64_t batch_bytes) noexcept {
  std::exception_ptr failure;
  try {
    Execution(request, session, operation, batch_bytes).Run();
  } catch (...) {
    failure = std::current_exception();
  }
  operation.End(failure);
}

}  // namespace skewproof::connect
