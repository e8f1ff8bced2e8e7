#include <matchwood/service/settings.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include <matchwood/service/flag_values.hpp>

namespace matchwood::serving {
namespace {

/// Declares a flag whose text is read later, once the file and the environment have had their turn.
CLI::Option* declareFlag(CLI::App& app, const Flag& flag) {
  const std::string name = "--" + flag.name;
  const std::string value = valueOf(flag);
  const std::string help = value == "\"\"" || value == "[]" ? flag.help : flag.help + " [" + value + "]";
  if (app.get_option_no_throw(name) != nullptr || flag.name == "format") {
    throw SettingsError{fmt::format("the game declares {}, which is taken: give it another name", name)};
  }
  if (std::holds_alternative<bool*>(flag.target)) return app.add_flag(name)->description(help);

  constexpr const char* kinds[] = {"", "N", "NUMBER", "TEXT", "A,B", "PATH", "TIME"};
  static_assert(std::size(kinds) == std::variant_size_v<Flag::Target>);
  CLI::Option* option = app.add_option(name)->description(help)->type_name(kinds[flag.target.index()]);
  return flag.secret ? option->take_all()->group("") : option->take_all();
}

std::string helpFooter(std::span<const Flag> flags) {
  std::string text =
      "Flags win over the environment, which wins over the file: --bind, MATCHWOOD_BIND, bind.\n"
      "Outside flags, a hyphen becomes an underscore.\n"
      "Secrets come from the environment or the file:";
  for (const Flag& flag : flags) {
    if (flag.secret) text += fmt::format("\n  {:<32}{}", variableOf(flag), flag.help);
  }
  return text;
}

void setFromEnvironment(const Flag& flag) {
  const std::string variable = variableOf(flag);
  const char* text = std::getenv(variable.c_str());
  if (text != nullptr && *text != '\0') setFromText(flag, text, variable);
}

void setFromOption(const Flag& flag, const CLI::Option& option) {
  if (option.empty()) return;
  if (flag.secret) {
    throw SettingsError{
        fmt::format("--{} would show in the process list: set {} instead", flag.name, variableOf(flag))};
  }
  const bool isList = std::holds_alternative<std::vector<std::string>*>(flag.target);
  setFromText(flag, isList ? fmt::format("{}", fmt::join(option.results(), ",")) : option.results().back(),
              "--" + flag.name);
}

std::string printConfig(std::span<const Flag> flags) {
  std::string text = fmt::format("format = {}\n", configFormat);
  for (const Flag& flag : flags) {
    const std::string value = valueOf(flag);
    text += fmt::format("\n# {}\n", flag.help);
    text += flag.secret
                ? fmt::format("# {} is {}\n", keyOf(flag), value == "\"\"" ? "not set" : "set, and not shown")
                : fmt::format("{} = {}\n", keyOf(flag), value);
  }
  return text;
}

}  // namespace

std::optional<std::string> readSettings(std::span<const Flag> flags, const std::string& game,
                                        std::span<const char* const> arguments,
                                        std::optional<ReplayCommand>* replay) {
  CLI::App app{"The " + game + " server, built on Matchwood " MATCHWOOD_VERSION};
  app.get_formatter()->column_width(34);
  app.footer(helpFooter(flags));
  std::string file;
  bool print = false;
  app.set_version_flag("--version", game + " on Matchwood " MATCHWOOD_VERSION "\n",
                       "Print the version and exit");
  app.add_option("--config", file, "Read settings from this TOML file")
      ->envname("MATCHWOOD_CONFIG")
      ->type_name("FILE");
  app.add_flag("--print-config", print, "Print the settings in force as a config file, and exit");
  ReplayCommand asked;
  if (replay != nullptr) {
    CLI::App* command =
        app.add_subcommand("replay", "Run a recorded match again, and compare its state hashes");
    command->fallthrough()
        ->footer("")
        ->add_option("FILE", asked.file, "A file that --record wrote, or a journal")
        ->required();
    command->add_option("--from", asked.from, "Start at the last checkpoint that is not after this tick")
        ->type_name("TICK");
    command->callback([&] { *replay = asked; });
  }
  std::vector<CLI::Option*> options;
  for (const Flag& flag : flags) options.push_back(declareFlag(app, flag));

  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion& version) {
    return version.what();
  } catch (const CLI::ParseError& fault) {
    throw SettingsError{fmt::format("{} (see --help)", fault.what())};
  }

  if (!file.empty()) setFromFile(flags, file);
  for (std::size_t index = 0; index < flags.size(); ++index) {
    setFromEnvironment(flags[index]);
    setFromOption(flags[index], *options[index]);
  }
  return print ? std::optional{printConfig(flags)} : std::nullopt;
}

}  // namespace matchwood::serving
