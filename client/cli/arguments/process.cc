#include <memory>

#include "client/cli/arguments/arguments.h"
#include "client/cli/arguments/chain.h"

namespace gridfill {

void AddProcessOptions(CLI::App& process, ProcessArguments& arguments) {
  const auto typed = std::make_shared<std::vector<TypedWord>>();
  AddChainOptions(process, arguments.run, *typed);
  process.callback([typed, &arguments] { arguments.request = BuildChain(*typed, arguments.run); });
  process.footer(
      "Give a step's numbers in the order shown, and leave out the later ones that you\n"
      "do not need. NAME=VALUE sets any one of them, as in --pixelate cells=8.\n\n"
      "Examples:\n"
      "  gridfill process scan.tif scan.png --crop 40,40,800x600 --turn 90\n"
      "  gridfill process in.jpg out.jpg --gaussian 8 --region 40,60,90x90,ellipse\n"
      "  gridfill process photos/ --to large/ --resize 1600 \\\n"
      "    --to thumbs/ --resize 200x200,cover --format webp");
}

}  // namespace gridfill
