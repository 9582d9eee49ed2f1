#include "cli/usage.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "cli/command.h"
#include "common/suggestion.h"

namespace skewproof::cli {
namespace {

/// Shows of an option only the kind of value that it takes, and not what it needs and excludes.
class PlainFormatter final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = !option->get_positional() && option->get_items_expected_max() > 0;
    return takes_value ? " " + option->get_type_name() : "";
  }
};

std::string UnknownCommand(const CLI::App& app, const std::string& typed) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return fmt::format("`{}` is no command. The commands are {}.", typed, fmt::join(names, ", "));
}

std::string UnknownOption(const CLI::App& command, const std::string& typed) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back(name);
  }
  const std::string word = typed.substr(std::min(typed.find_first_not_of('-'), typed.size()));
  const auto longer =
      std::ranges::find_if(names, [&](const std::string& name) { return name.starts_with(word); });
  return fmt::format("There is no option {}. Did you mean --{}?", typed,
                     longer != names.end() ? *longer : NearestName(word, names));
}

std::string StrayArgument(const CLI::App& command, const std::string& typed) {
  const bool takes_sql = command.get_option_no_throw("--file") != nullptr;
  if (takes_sql && absl::EndsWithIgnoreCase(typed, ".sql")) return "Put -f before a file of SQL.";
  if (takes_sql && absl::StrContains(typed, ' ')) return "Put -e before SQL.";
  // It may be the value of a setting, and so a secret.
  const CLI::Option* settings = command.get_option_no_throw("--conf");
  const bool is_shown =
      (settings == nullptr || settings->count() == 0) && !typed.starts_with("spark.");
  return fmt::format(
      "{} belongs to no option. Each takes one value, so quote it or repeat the option.",
      is_shown ? "`" + typed + "`" : "An argument");
}

/// CLI11's message, and the help of the last option that it names.
std::string Explained(const CLI::App& command, std::string_view message) {
  std::string text = std::string(absl::StripSuffix(message, ".")) + ".";
  const size_t begin = text.rfind("--");
  if (begin == std::string::npos) return text;
  const std::string name = text.substr(begin, text.find_first_of(" :.", begin) - begin);
  const CLI::Option* option = command.get_option_no_throw(name);
  return option == nullptr ? text
                           : fmt::format("{} ({}: {})", text, name, option->get_description());
}

// What was not understood comes first, since it is the likely cause of what is missing.
std::string Mistake(const CLI::App& app, const CLI::App& command, const CLI::ParseError& error) {
  std::vector<std::string> left = app.remaining(true);
  std::erase(left, "--");
  if (left.empty()) return Explained(command, error.what());
  const std::string& typed = left.front();
  if (typed.starts_with('-')) return UnknownOption(command, typed.substr(0, typed.find('=')));
  const bool has_commands = !command.get_subcommands({}).empty();
  return has_commands ? UnknownCommand(app, typed) : StrayArgument(command, typed);
}

}  // namespace

void UsePlainHelp(CLI::App& app) {
  constexpr size_t kOptionColumns = 34;
  const auto formatter = std::make_shared<PlainFormatter>();
  formatter->column_width(kOptionColumns);
  formatter->long_option_alignment_ratio(6.5F / kOptionColumns);
  formatter->enable_footer_formatting(false);
  app.formatter(formatter);
}

void AddExamples(CLI::App& command, std::initializer_list<std::string_view> lines) {
  command.footer(fmt::format("EXAMPLES:\n  {}", absl::StrJoin(lines, "\n  ")));
}

std::optional<int> Parse(CLI::App& app, int argc, char** argv) {
  std::vector<const char*> arguments(argv, argv + argc);
  if (argc > 1 && std::string_view(argv[1]) == "help") {
    arguments.erase(arguments.begin() + 1);
    arguments.push_back("--help");
  }
  try {
    app.parse(argc, arguments.data());
    return std::nullopt;
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) {
      std::cerr << app.help();
      return kFailed;
    }
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const CLI::App& command = chosen.empty() ? app : *chosen.front();
    std::cerr << report::ErrorText(Error("INVALID_OPTION", Mistake(app, command, error)), {})
              << fmt::format("See `{}{} --help`.\n", app.get_name(),
                             chosen.empty() ? "" : " " + command.get_name());
    return kFailed;
  }
}

}  // namespace skewproof::cli
