#include "connect/plan/frames.h"

#include <fmt/format.h>

#include <spark/connect/base.pb.h>
#include "connect/arrow_stream.h"
#include "connect/plan/catalog_calls.h"
#include "connect/plan/placement.h"
#include "connect/plan/relations.h"
#include "connect/plan/saving.h"
#include "connect/plan/show.h"
#include "functions/text/text.h"
#include "plan/rules/rewriting.h"
#include "session/results.h"

namespace skewproof::connect {
namespace {

using Command = proto::Command;
using Request = proto::AnalyzePlanRequest;
using session::StatementContext;

/// What logs call a query.
std::string DescriptionOf(const proto::Relation& relation) {
  if (const proto::SQL* given = SqlOf(relation)) return given->query();
  if (relation.has_show_string()) return DescriptionOf(relation.show_string().input());
  return fmt::format("DataFrame ({})", KindOf(relation, relation.rel_type_case()));
}

template <class Call>
session::Result Shown(const Call& call, ShowOptions::Form form, const std::string& column,
                      RelationReader& reader, const Workspace& workspace) {
  std::string text =
      Show(reader.Read(call.input()), {call.num_rows(), call.truncate(), form}, workspace);
  return session::TextRows({{column, {Value::String(std::move(text))}}});
}

SaveOptions OptionsOf(const proto::WriteOperation& write) {
  using enum SaveOptions::Mode;
  if (write.has_bucket_by() || write.sort_column_names_size() > 0)
    ThrowUnsupported({}, "bucketBy, with sortBy or without,");
  if (write.clustering_columns_size() > 0) ThrowUnsupported({}, "clusterBy");
  SaveOptions save{
      .mode = write.mode() == proto::WriteOperation::SAVE_MODE_APPEND      ? kAppend
              : write.mode() == proto::WriteOperation::SAVE_MODE_OVERWRITE ? kOverwrite
              : write.mode() == proto::WriteOperation::SAVE_MODE_IGNORE    ? kIgnore
                                                                           : kError,
      .options = LowerCaseOptions(write.options()),
      .partition_by = {write.partitioning_columns().begin(), write.partitioning_columns().end()}};
  save.path = TakePath(save.options);
  if (write.has_path()) save.path = write.path();
  if (write.has_source()) save.format = write.source();
  return save;
}

SaveOptions OptionsOf(const proto::WriteOperationV2& write) {
  using enum SaveOptions::Mode;
  using Given = proto::WriteOperationV2;
  if (write.mode() == Given::MODE_OVERWRITE || write.mode() == Given::MODE_OVERWRITE_PARTITIONS) {
    ThrowUnsupported({}, "writeTo with overwrite or overwritePartitions");
  }
  if (write.clustering_columns_size() > 0) ThrowUnsupported({}, "clusterBy");
  SaveOptions save{
      .mode = write.mode() == Given::MODE_APPEND   ? kAppend
              : write.mode() == Given::MODE_CREATE ? kError
                                                   : kOverwrite,
      .options = LowerCaseOptions(write.options()),
      .table_properties = {write.table_properties().begin(), write.table_properties().end()}};
  save.path = TakePath(save.options);
  if (write.has_provider()) save.format = write.provider();
  for (const proto::Expression& column : write.partitioning_columns()) {
    if (!column.has_unresolved_attribute()) ThrowUnsupported({}, "Partitioning by a transform");
    save.partition_by.push_back(
        SplitColumnPath(column.unresolved_attribute().unparsed_identifier()).back());
  }
  return save;
}

sql::Explain::Mode ModeOf(Request::Explain::ExplainMode mode) {
  using enum sql::Explain::Mode;
  if (mode == Request::Explain::EXPLAIN_MODE_CODEGEN)
    ThrowUnsupported({}, "explain in the mode codegen");
  return mode == Request::Explain::EXPLAIN_MODE_EXTENDED    ? kExtended
         : mode == Request::Explain::EXPLAIN_MODE_COST      ? kCost
         : mode == Request::Explain::EXPLAIN_MODE_FORMATTED ? kFormatted
                                                            : kSimple;
}

std::set<std::string> FilesOf(const plan::PlanPtr& resolved) {
  std::set<std::string> files;
  plan::AnyNode(resolved, [&](const plan::Plan& node) {
    const auto* scan = node.As<plan::Scan>();
    if (scan == nullptr) return false;
    for (const io::FileSplit& split : scan->table->Splits({})) {
      const std::string path = session::AbsolutePath(split.path);
      files.insert(path.starts_with('/') ? "file://" + path : path);
    }
    return false;
  });
  return files;
}

[[noreturn]] void Refuse(const Command& command) {
  switch (command.command_type_case()) {
    case Command::kRegisterFunction:
      ThrowUserCode(fmt::format("The UDF `{}`", command.register_function().function_name()));
    case Command::kRegisterTableFunction:
      ThrowUserCode("A UDTF");
    case Command::kRegisterDataSource:
      ThrowUserCode("A Python data source");
    case Command::kWriteStreamOperationStart:
      ThrowStreaming("writeStream");
    case Command::kStreamingQueryCommand:
    case Command::kStreamingQueryManagerCommand:
    case Command::kStreamingQueryListenerBusCommand:
      ThrowStreaming("spark.streams");
    default:
      ThrowUnsupported({}, fmt::format("`{}`", KindOf(command, command.command_type_case())));
  }
}

}  // namespace

struct Frames::Impl {
  /// A DataFrame's query, and where to run it.
  struct Read {
    Workspace workspace;
    sql::QueryPtr query;
  };

  Read ReadFrame(const proto::Relation& relation, std::string description = {}) {
    Workspace workspace(session,
                        description.empty() ? DescriptionOf(relation) : std::move(description));
    sql::QueryPtr query = RelationReader(relation, workspace, memory).Read(relation).Query();
    return {std::move(workspace), std::move(query)};
  }

  FrameSchema Describe(const proto::Relation& relation) {
    const auto [workspace, query] = ReadFrame(relation);
    return workspace.Describe(query);
  }

  session::Result Run(const proto::Relation& relation) {
    using enum ShowOptions::Form;
    const Workspace workspace(session, DescriptionOf(relation));
    if (relation.has_catalog()) return RunCatalogCall(relation.catalog(), workspace);
    RelationReader reader(relation, workspace, memory);
    if (relation.has_show_string()) {
      const proto::ShowString& call = relation.show_string();
      return Shown(call, call.vertical() ? kVertical : kTable, "show_string", reader, workspace);
    }
    if (relation.has_html_string())
      return Shown(relation.html_string(), kHtml, "html_string", reader, workspace);
    if (!relation.has_tail()) return workspace.Run(reader.Read(relation).Query());
    if (relation.tail().limit() < 0) {
      throw Error("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "`tail` takes no negative count.");
    }
    session::Result result = workspace.Run(reader.Read(relation.tail().input()).Query());
    result.rows = LastRows(*result.rows, relation.tail().limit());
    return result;
  }

  /// A query is only checked, and is its own result. Any other statement runs now.
  void RunSql(const proto::Relation& relation, proto::Relation& result) {
    if (SqlOf(relation) == nullptr)
      throw Error("CONNECT_INVALID_PLAN", "A SQL command has no SQL.");
    const Workspace workspace(session, DescriptionOf(relation));
    const sql::Statement statement =
        RelationReader(relation, workspace, memory).ReadStatement(relation);
    if (const auto* query = std::get_if<sql::QueryPtr>(&statement.node)) {
      workspace.Outline(*query);
      result = relation;
      return;
    }
    const session::Result rows = session.Execute(statement);
    std::vector<Batch> batches;
    while (std::optional<Batch> batch = rows.rows->Next()) batches.push_back(*std::move(batch));
    result.mutable_local_relation()->set_data(EncodeArrowStream(rows.fields, batches));
  }

  void Write(const proto::WriteOperation& write) {
    const SaveOptions save = OptionsOf(write);
    const std::string target =
        write.has_table() ? write.table().table_name() : save.path.value_or("nowhere");
    const auto [workspace, query] = ReadFrame(write.input(), "DataFrame written to " + target);
    if (!write.has_table()) return SaveToFiles(query, save, workspace);
    const bool inserts = write.table().save_method() ==
                         proto::WriteOperation::SaveTable::TABLE_SAVE_METHOD_INSERT_INTO;
    (inserts ? InsertInto : SaveAsTable)(query, ParseTableName(target), save, workspace);
  }

  void Write(const proto::WriteOperationV2& write) {
    const SaveOptions save = OptionsOf(write);
    const sql::TableName name = ParseTableName(write.table_name());
    const auto [workspace, query] =
        ReadFrame(write.input(), "DataFrame written to " + write.table_name());
    if (write.mode() == proto::WriteOperationV2::MODE_APPEND ||
        write.mode() == proto::WriteOperationV2::MODE_REPLACE) {
      workspace.With([&](const StatementContext& context) { context.catalog.Require(name); });
    }
    SaveAsTable(query, name, save, workspace);
  }

  void CreateView(const proto::CreateDataFrameViewCommand& create) {
    sql::TableName name = ParseTableName(create.name());
    if (create.is_global() && name.database.empty()) name.database = sql::kGlobalTemporaryDatabase;
    const auto [workspace, query] = ReadFrame(create.input());
    // The DataFrame may yet be cached.
    CreateTemporaryView(Frame(query).Then(sql::Persisted{KeyOf(create.input())}).Query(), name,
                        create.replace(), workspace);
  }

  std::string Checkpoint(const proto::Relation& relation) {
    const Read read = ReadFrame(relation);
    sql::StoredRows rows = read.workspace.With([&](const StatementContext& context) {
      const session::Resolved resolved = context.Resolve(*read.query);
      return sql::StoredRows{context.runner.RunToStore(resolved.plan),
                             plan::NullabilityOf(*resolved.plan, resolved.declared)};
    });
    std::string id = fmt::to_string(++memory.checkpoints_made);
    memory.checkpoints[id] = std::move(rows);
    return id;
  }

  template <class Work>
  auto WithCatalog(const Work& work) {
    return Workspace(session, {}).With([&](const StatementContext& context) {
      return work(context.catalog);
    });
  }

  void Persist(const Request::Persist& persist) {
    const proto::Relation& relation = persist.relation();
    Describe(relation);
    WithCatalog([&](session::Catalog& catalog) { catalog.Persist(KeyOf(relation)); });
    memory.storage_levels[relation.common().plan_id()] =
        persist.storage_level().SerializeAsString();
  }

  void Unpersist(const proto::Relation& relation) {
    WithCatalog([&](session::Catalog& catalog) { catalog.Unpersist(KeyOf(relation)); });
    memory.storage_levels.erase(relation.common().plan_id());
  }

  void FindStorageLevel(const proto::Relation& relation, proto::StorageLevel& level) {
    level.set_replication(1);
    if (!WithCatalog(
            [&](session::Catalog& catalog) { return catalog.IsPersisted(KeyOf(relation)); }))
      return;
    SKEWPROOF_CHECK(level.ParseFromString(memory.storage_levels[relation.common().plan_id()]));
  }

  session::Session& session;
  FrameMemory memory;
};

Frames::Frames(session::Session& session, FindArtifact find_artifact)
    : impl_(std::make_unique<Impl>(session, FrameMemory{std::move(find_artifact)})) {}

Frames::~Frames() = default;

session::Result Frames::Execute(const proto::Relation& relation,
                                proto::ExecutePlanResponse& header) {
  session::Result result = impl_->Run(relation);
  ToProto(Type::Struct(result.fields), {}, *header.mutable_schema());
  return result;
}

void Frames::Execute(const proto::Command& command, proto::ExecutePlanResponse& response) {
  switch (command.command_type_case()) {
    case Command::kSqlCommand:
      return impl_->RunSql(command.sql_command().input(),
                           *response.mutable_sql_command_result()->mutable_relation());
    case Command::kWriteOperation:
      return impl_->Write(command.write_operation());
    case Command::kWriteOperationV2:
      return impl_->Write(command.write_operation_v2());
    case Command::kCreateDataframeView:
      return impl_->CreateView(command.create_dataframe_view());
    case Command::kCheckpointCommand:
      return response.mutable_checkpoint_command_result()->mutable_relation()->set_relation_id(
          impl_->Checkpoint(command.checkpoint_command().relation()));
    case Command::kRemoveCachedRemoteRelationCommand:
      impl_->memory.checkpoints.erase(
          command.remove_cached_remote_relation_command().relation().relation_id());
      return;
    default:
      Refuse(command);
  }
}

// A client cannot read a reply that has a string that is not UTF-8.
void Frames::Analyze(const proto::AnalyzePlanRequest& request,
                     proto::AnalyzePlanResponse& response) {
  switch (request.analyze_case()) {
    case Request::kSchema: {
      const FrameSchema schema = impl_->Describe(request.schema().plan().root());
      return ToProto(schema.type, schema.nullability, *response.mutable_schema()->mutable_schema());
    }
    case Request::kExplain: {
      const auto [workspace, query] = impl_->ReadFrame(request.explain().plan().root());
      const session::Result text =
          workspace.Run(sql::Explain{ModeOf(request.explain().explain_mode()), query});
      return response.mutable_explain()->set_explain_string(
          functions::MakeValidUtf8(ReadAll(*text.rows).at(0).at(0).bytes()));
    }
    case Request::kIsLocal: {
      const proto::Relation& root = request.is_local().plan().root();
      impl_->Describe(root);
      return response.mutable_is_local()->set_is_local(root.has_local_relation());
    }
    case Request::kIsStreaming:
      impl_->Describe(request.is_streaming().plan().root());
      return response.mutable_is_streaming()->set_is_streaming(false);
    case Request::kInputFiles: {
      const auto [workspace, query] = impl_->ReadFrame(request.input_files().plan().root());
      auto& files = *response.mutable_input_files();
      for (const std::string& file : FilesOf(workspace.Outline(query)))
        files.add_files(functions::MakeValidUtf8(file));
      return;
    }
    case Request::kDdlParse:
      return ToProto(sql::ParseSchema(request.ddl_parse().ddl_string()), {},
                     *response.mutable_ddl_parse()->mutable_parsed());
    case Request::kPersist:
      response.mutable_persist();
      return impl_->Persist(request.persist());
    case Request::kUnpersist:
      response.mutable_unpersist();
      return impl_->Unpersist(request.unpersist().relation());
    case Request::kGetStorageLevel:
      return impl_->FindStorageLevel(
          request.get_storage_level().relation(),
          *response.mutable_get_storage_level()->mutable_storage_level());
    default:
      ThrowUnsupported({}, fmt::format("`{}`", KindOf(request, request.analyze_case())));
  }
}

}  // namespace skewproof::connect
