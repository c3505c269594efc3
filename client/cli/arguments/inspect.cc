#include "client/cli/arguments/arguments.h"
#include "client/cli/word_help.h"

namespace gridfill {

void AddInspectOptions(CLI::App& inspect, InspectArguments& arguments) {
  inspect.add_option("files", arguments.files, "The images. Only their headers are decoded")
      ->required();
  inspect.add_flag("--first-frame", arguments.first_frame, HelpFor("first-frame"));
}

}  // namespace gridfill
