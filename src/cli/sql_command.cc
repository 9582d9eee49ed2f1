#include <absl/strings/match.h>
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <map>

#include "cli/command.h"
#include "cli/shell.h"
#include "cli/signals.h"
#include "cli/usage.h"
#include "commands/engine_options.h"
#include "commands/sql.h"
#include "common/allocator.h"

namespace skewproof::cli {
namespace {

const std::map<std::string, io::SaveMode> kModes = {{"error", io::SaveMode::kError},
                                                    {"overwrite", io::SaveMode::kOverwrite},
                                                    {"append", io::SaveMode::kAppend}};
const std::map<std::string, std::optional<io::Format>> kFormats = {
    {"table", std::nullopt},     {"tsv", io::Format::kTsv}, {"csv", io::Format::kCsv},
    {"json", io::Format::kJson}, {"orc", io::Format::kOrc}, {"parquet", io::Format::kParquet}};

struct SqlArguments {
  ScriptArguments script;
  std::optional<std::string> output;
  std::string mode = "error";
  std::optional<std::string> format;
  std::vector<std::string> partition_by;
  commands::EngineOptions engine;
};

commands::SqlOptions ToSqlOptions(const SqlArguments& arguments) {
  const std::optional<io::Format> format =
      kFormats.at(arguments.format.value_or(arguments.output ? "parquet" : "table"));
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  if (!arguments.output) {
    if (format && !io::IsText(*format) && is_terminal) {
      throw Error("INVALID_OPTION", "Parquet and ORC are not for a terminal. Add --output DIR.");
    }
    return {.print_format = format, .is_terminal = is_terminal};
  }
  if (!format) {
    throw Error("INVALID_OPTION",
                "--output takes --format parquet, orc, csv, tsv or json, not table.");
  }
  if (arguments.output->empty()) throw Error("INVALID_OPTION", "--output has no folder.");
  return {session::Output{*arguments.output, kModes.at(arguments.mode), *format,
                          arguments.partition_by},
          io::IsText(*format) ? format : std::nullopt, is_terminal};
}

void WarnOfMisleadingFolder(const SqlArguments& arguments, session::Listener& listener) {
  if (!arguments.output || arguments.format) return;
  for (const char* format : {"csv", "tsv", "json", "orc"}) {
    if (!absl::EndsWithIgnoreCase(*arguments.output, std::string(".") + format)) continue;
    listener.OnWarning(
        fmt::format("{0} will be a folder of Parquet files. For one {1} file, leave out --output "
                    "and give --format {1} > {0}.",
                    *arguments.output, format));
  }
}

[[noreturn]] void Run(const SqlArguments& arguments) {
  report::Source source;
  Exit(Reporting(source, [&] {
    commands::SqlOptions options = ToSqlOptions(arguments);
    const bool is_shell = !arguments.script.text && !arguments.script.file && !arguments.output &&
                          isatty(STDIN_FILENO) != 0;
    source = is_shell ? report::Source{"<shell>"} : ReadScript(arguments.script);
    report::Console console = MakeConsole();
    WarnOfMisleadingFolder(arguments, console);
    commands::Engine engine(arguments.engine, console);
    const CancelOnSignal signals(engine.session(),
                                 is_shell ? IfSlow::kWait : IfSlowWith(arguments.engine));
    int status = 0;
    const auto run = [&](size_t offset) {
      options.offset = offset;
      status = Reporting(
          source, [&] { commands::RunSql(engine.session(), source.text, options, std::cout); });
    };
    if (is_shell) {
      RunShell(engine.session(), source.text, run);
      status = WasSignalled() ? kFailed : 0;
    } else {
      run(0);
    }
    engine.Finish();
    AbandonRaw(commands::ThreadCount(arguments.engine));
    Exit(status);
  }));
}

}  // namespace

void AddSqlCommand(CLI::App& app) {
  const auto arguments = std::make_shared<SqlArguments>();
  CLI::App& sql =
      *app.add_subcommand("sql", "Run Spark SQL from -e, -f or standard input, or in a shell");
  AddScriptOptions(sql, arguments->script);
  CLI::Option* output =
      sql.add_option("--output", arguments->output, "Write the last statement's rows to a folder")
          ->type_name("DIR");
  sql.add_option("--mode", arguments->mode,
                 "If that folder exists: error (the default), overwrite or append")
      ->type_name("MODE")
      ->transform(CLI::IsMember(kModes, CLI::ignore_case).description(""))
      ->needs(output);
  sql.add_option(
         "--format", arguments->format,
         "table, tsv, csv, json, parquet or orc; by default parquet with --output, else table")
      ->type_name("FORMAT")
      ->transform(CLI::IsMember(kFormats, CLI::ignore_case).description(""));
  sql.add_option("--partition-by", arguments->partition_by, "Make a subfolder for each value")
      ->type_name("COL[,COL]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(output);
  sql.add_option("--report", arguments->engine.report, "Write an HTML report of the run")
      ->type_name("FILE.html");
  AddExamples(sql, {"skewproof sql --table events=data/events -e \"SELECT count(*) FROM events\"",
                    "skewproof sql --table events=data/events -f job.sql --output out"});
  AddEngineOptions(sql, arguments->engine);
  sql.callback([arguments] { Run(*arguments); });
}

}  // namespace skewproof::cli
