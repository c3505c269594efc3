// Sets protobuf fields from the short texts that users type. Everything is read off the
// descriptors, so a new field needs no code here.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace gridfill {

// Sets a field of `message`, or adds to it if it is repeated. Letter case, '-' and '_' do not
// matter in names.
//
//   A number or a string   as it is
//   A bool                 "true" or "false"; an empty text is true
//   An enum                its value's name without the enum's own, such as "cover"
//   A repeated enum        names with commas
//   A Fill                 "black", "white", "#RRGGBB" or "R,G,B"; the '#' may be left out
//   A Background           the same, "#RRGGBBAA" or "transparent"
//   A Point in a list      "XxY", "center", or sides such as "top-left"
//   Any other message      a list with commas, such as "200x200,cover,filter=area"
//
// In such a list, numbers fill the numeric fields in order, and a repeated field takes all that are
// left. "AxB" is two numbers, of which one may be left out. A word sets the bool or the enum that
// it belongs to, and NAME=VALUE sets any field. A centered crop takes only its size.
absl::Status SetFromText(google::protobuf::Message& message,
                         const google::protobuf::FieldDescriptor& field, std::string_view text);

// What SetFromText takes for a field, for a help text.
std::string FormOf(const google::protobuf::FieldDescriptor& field);

// A proto name as users type it: "max_width" becomes "max-width".
std::string Spelled(std::string_view name);

bool IsSameName(std::string_view a, std::string_view b);

}  // namespace gridfill
