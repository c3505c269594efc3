// What --json prints.
#pragma once

#include <string>

#include "gridfill/v1/gridfill.pb.h"
#include "nlohmann/json.hpp"

namespace gridfill {

using Json = nlohmann::ordered_json;

// With the proto's field names, and with the fields that are at their defaults.
Json ToJson(const google::protobuf::Message& message);

// Appends each rectangle and each polygon to an array.
void AppendBoxes(const v1::Regions& regions, Json& boxes);

// One line of ASCII, so that no name can drive a terminal. A byte that is not UTF-8 becomes U+FFFD,
// as JSON cannot hold it.
std::string JsonLine(const Json& json);

}  // namespace gridfill
