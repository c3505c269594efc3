#include "client/cli/json.h"

#include "absl/log/absl_check.h"
#include "google/protobuf/json/json.h"

namespace gridfill {

Json ToJson(const google::protobuf::Message& message) {
  google::protobuf::json::PrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_fields_with_no_presence = true;
  options.unquote_int64_if_possible = true;
  std::string text;
  // Only protobuf's well-known types can fail to print, and the API has none.
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(message, &text, options));
  return Json::parse(text);
}

void AppendBoxes(const v1::Regions& regions, Json& boxes) {
  for (const v1::Rect& rect : regions.rects()) {
    boxes.push_back(
        {{"x", rect.x()}, {"y", rect.y()}, {"width", rect.width()}, {"height", rect.height()}});
  }
  for (const v1::RelativeRect& rect : regions.relative_rects()) {
    boxes.push_back({{"x", rect.x()},
                     {"y", rect.y()},
                     {"width", rect.width()},
                     {"height", rect.height()},
                     {"in_fractions", true}});
  }
  for (const v1::Polygon& polygon : regions.polygons()) {
    boxes.push_back({{"points", ToJson(polygon)["points"]}});
    if (polygon.relative()) boxes.back()["in_fractions"] = true;
  }
}

std::string JsonLine(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace gridfill
