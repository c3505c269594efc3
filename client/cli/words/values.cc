#include "client/cli/words/values.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gridfill/v1/gridfill.pb.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumDescriptor;
using google::protobuf::EnumValueDescriptor;
using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

constexpr char kColourForm[] = "black, white, #RRGGBB or R,G,B";
constexpr char kPointForm[] =
    "fractions such as 0.5x0.2, center, or sides such as top or bottom-left";

absl::Status Expected(std::string_view what, std::string_view text) {
  return absl::InvalidArgumentError(absl::StrCat("expected ", what, ", but got \"", text, "\""));
}

std::vector<const Field*> FieldsOf(const Descriptor& type) {
  std::vector<const Field*> fields(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) fields[i] = type.field(i);
  return fields;
}

bool IsBool(const Field& field) { return field.cpp_type() == Field::CPPTYPE_BOOL; }

bool IsColour(const Field& field) {
  return field.message_type() == v1::Fill::descriptor() ||
         field.message_type() == v1::Background::descriptor();
}

// A list of messages such as points counts too: it is given as their numbers, one after another.
bool TakesNumbers(const Field& field) {
  if (field.real_containing_oneof() != nullptr) return false;
  if (field.message_type() != nullptr) return field.is_repeated();
  return field.containing_type() != v1::Overlay::descriptor() && !IsBool(field) &&
         field.enum_type() == nullptr && field.cpp_type() != Field::CPPTYPE_STRING;
}

// Every value starts with its enum's name, as the first one, NAME_UNSPECIFIED, does.
std::string ShortName(const EnumValueDescriptor& value) {
  const std::string_view prefix = absl::StripSuffix(value.type()->value(0)->name(), "UNSPECIFIED");
  return Spelled(absl::StripPrefix(value.name(), prefix));
}

// The first value means the default, and the last image formats describe only sources.
int LastChoice(const EnumDescriptor& type) {
  if (&type != v1::ImageFormat_descriptor()) return type.value_count() - 1;
  return type.FindValueByNumber(v1::IMAGE_FORMAT_AVIF)->index();
}

std::string Choices(const EnumDescriptor& type) {
  std::vector<std::string> names;
  for (int i = 1; i <= LastChoice(type); ++i) names.push_back(ShortName(*type.value(i)));
  return absl::StrJoin(names, "|");
}

const EnumValueDescriptor* FindValue(const EnumDescriptor& type, std::string_view word) {
  if (IsSameName(word, "jpg")) word = "jpeg";
  for (int i = 1; i <= LastChoice(type); ++i) {
    if (IsSameName(ShortName(*type.value(i)), word)) return type.value(i);
  }
  return nullptr;
}

// Sets or appends one value that is not a message.
absl::Status SetScalar(Message& message, const Field& field, std::string_view text) {
  using google::protobuf::Reflection;
  const auto store = [&](auto set, auto add, auto value) {
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, value);
    return absl::OkStatus();
  };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      if (int32_t number; absl::SimpleAtoi(text, &number)) {
        return store(&Reflection::SetInt32, &Reflection::AddInt32, number);
      }
      return Expected(absl::StrCat("a whole number for ", Spelled(field.name())), text);
    case Field::CPPTYPE_UINT32:
      if (uint32_t number; absl::SimpleAtoi(text, &number)) {
        return store(&Reflection::SetUInt32, &Reflection::AddUInt32, number);
      }
      return Expected(absl::StrCat("a whole number from 0 up for ", Spelled(field.name())), text);
    case Field::CPPTYPE_DOUBLE:
      if (double number; absl::SimpleAtod(text, &number) && std::isfinite(number)) {
        return store(&Reflection::SetDouble, &Reflection::AddDouble, number);
      }
      return Expected(absl::StrCat("a number such as 0.5 for ", Spelled(field.name())), text);
    case Field::CPPTYPE_BOOL:
      if (bool truth = true; text.empty() || absl::SimpleAtob(text, &truth)) {
        return store(&Reflection::SetBool, &Reflection::AddBool, truth);
      }
      return Expected(absl::StrCat("true or false for ", Spelled(field.name())), text);
    case Field::CPPTYPE_ENUM:
      if (const EnumValueDescriptor* value = FindValue(*field.enum_type(), text)) {
        return store(&Reflection::SetEnum, &Reflection::AddEnum, value);
      }
      return Expected(Choices(*field.enum_type()), text);
    case Field::CPPTYPE_STRING:
      // Protobuf refuses to send a string that is not UTF-8, and the API's names are ASCII.
      if (!std::ranges::all_of(text, absl::ascii_isprint)) return Expected("ASCII", text);
      message.GetReflection()->SetString(&message, &field, std::string(text));
      return absl::OkStatus();
    default:
      return absl::UnimplementedError(absl::StrCat(field.full_name(), " cannot be given as text"));
  }
}

// `colour` is a Fill, or a Background, which also has a transparency.
absl::Status SetColour(Message& colour, std::string_view text) {
  const Descriptor& type = *colour.GetDescriptor();
  const bool takes_alpha = type.field_count() == 4;
  const auto wrong = [&] {
    return Expected(takes_alpha ? "black, white, transparent, #RRGGBB or #RRGGBBAA" : kColourForm,
                    text);
  };
  std::string plain =
      absl::StrReplaceAll(absl::AsciiStrToLower(text),
                          {{"black", "000000"}, {"white", "ffffff"}, {"transparent", "00000000"}});
  const std::string_view digits = absl::StripPrefix(plain, "#");
  if (std::string bytes;
      (digits.size() == 6 || digits.size() == 8) && absl::HexStringToBytes(digits, &bytes)) {
    std::vector<int> levels(bytes.size());
    std::ranges::transform(bytes, levels.begin(), [](uint8_t level) { return level; });
    if (levels.size() == 4) levels[3] = 255 - levels[3];
    plain = absl::StrJoin(levels, ",");
  }
  const std::vector<std::string_view> parts = absl::StrSplit(plain, absl::ByAnyChar(",x"));
  if (parts.size() < 3 || std::ssize(parts) > type.field_count()) return wrong();
  for (int i = 0; i < std::ssize(parts); ++i) {
    if (!SetScalar(colour, *type.field(i), parts[i]).ok()) return wrong();
  }
  return absl::OkStatus();
}

absl::Status SetPoint(v1::Point& point, std::string_view text) {
  const std::string plain = Spelled(text);
  const std::pair<std::string_view, std::string_view> numbers =
      absl::StrSplit(plain, absl::MaxSplits('x', 1));
  double x = 0, y = 0;
  if (!absl::SimpleAtod(numbers.first, &x) || !absl::SimpleAtod(numbers.second, &y)) {
    x = y = 0.5;
    for (const std::string_view side : absl::StrSplit(plain, absl::ByAnyChar("- "))) {
      if (side == "left" || side == "right") {
        x = side == "right";
      } else if (side == "top" || side == "bottom") {
        y = side == "bottom";
      } else if (side != "center" && side != "centre") {
        return Expected(kPointForm, text);
      }
    }
  }
  point.set_x(x);
  point.set_y(y);
  return absl::OkStatus();
}

// Reads a list such as "200x200,cover" into a message.
class ListReader {
 public:
  ListReader(Message& message, const Field& field)
      : message_(message), list_field_(field), fields_(FieldsOf(*message.GetDescriptor())) {
    std::ranges::copy_if(fields_, std::back_inserter(numeric_),
                         [](const Field* own) { return TakesNumbers(*own); });
  }

  absl::Status Read(std::string_view list) {
    if (fields_.empty() && list.empty()) return absl::OkStatus();
    for (const std::string_view part : absl::StrSplit(list, ',')) {
      RETURN_IF_ERROR(ReadPart(absl::StripAsciiWhitespace(part)));
    }
    if (item_ != nullptr) return Expected(FormOf(list_field_), list);
    auto* crop = google::protobuf::DynamicCastMessage<v1::Crop>(&message_);
    if (crop != nullptr && crop->centered() && next_numeric_ == 2) {
      crop->set_width(std::max(crop->x(), 0));
      crop->set_height(std::max(crop->y(), 0));
      crop->clear_x();
      crop->clear_y();
    }
    return absl::OkStatus();
  }

 private:
  absl::Status ReadPart(std::string_view part) {
    if (const size_t equals = part.find('='); equals != std::string_view::npos) {
      const std::string_view value = absl::StripAsciiWhitespace(part.substr(equals + 1));
      for (const Field* field : fields_) {
        if (IsSameName(field->name(), part.substr(0, equals))) return Set(*field, value);
      }
      return Expected(FormOf(list_field_), part);
    }
    std::vector<const Field*> owners;
    std::ranges::copy_if(fields_, std::back_inserter(owners), [&](const Field* field) {
      return IsBool(*field) ? IsSameName(field->name(), part)
                            : field->enum_type() != nullptr && FindValue(*field->enum_type(), part);
    });
    if (owners.size() == 1) return Set(*owners[0], IsBool(*owners[0]) ? "" : part);
    if (owners.size() > 1) return Expected(absl::StrCat("NAME=", part, ", to say which"), part);
    if (std::ranges::none_of(part, absl::ascii_isdigit)) return Expected(FormOf(list_field_), part);
    return ReadNumbers(part);
  }

  absl::Status ReadNumbers(std::string_view part) {
    const std::string plain = absl::StrReplaceAll(part, {{"X", "x"}, {"×", "x"}});
    const std::vector<std::string_view> numbers =
        absl::StrContains(plain, 'x')
            ? std::vector<std::string_view>(absl::StrSplit(plain, absl::MaxSplits('x', 1)))
            : std::vector<std::string_view>(absl::StrSplit(plain, ' ', absl::SkipEmpty()));
    for (const std::string_view number : numbers) {
      if (next_numeric_ == numeric_.size()) {
        return absl::InvalidArgumentError(
            absl::StrCat("there are too many numbers: expected ", FormOf(list_field_)));
      }
      const Field& field = *numeric_[next_numeric_];
      if (!field.is_repeated()) ++next_numeric_;
      if (number.empty() && !field.is_repeated()) continue;
      RETURN_IF_ERROR(Set(field, number));
    }
    return absl::OkStatus();
  }

  absl::Status Set(const Field& field, std::string_view text) {
    if (!field.is_repeated() && !given_.insert(&field).second) {
      return absl::InvalidArgumentError(Spelled(field.name()) + " is given twice");
    }
    if (const auto* choice = field.real_containing_oneof();
        choice != nullptr && message_.GetReflection()->HasOneof(message_, choice)) {
      return absl::InvalidArgumentError(absl::StrCat("its ", choice->name(), " is given twice"));
    }
    if (field.message_type() == nullptr) return SetScalar(message_, field, text);
    if (!field.is_repeated()) return SetFromText(message_, field, text);
    if (item_ == nullptr) item_ = message_.GetReflection()->AddMessage(&message_, &field);
    absl::Status status = SetScalar(*item_, *field.message_type()->field(next_in_item_), text);
    next_in_item_ = (next_in_item_ + 1) % field.message_type()->field_count();
    if (next_in_item_ == 0) item_ = nullptr;
    return status;
  }

  Message& message_;
  const Field& list_field_;
  const std::vector<const Field*> fields_;
  std::vector<const Field*> numeric_;
  size_t next_numeric_ = 0;
  std::set<const Field*> given_;
  Message* item_ = nullptr;  // an item of a list, such as a point, that still lacks numbers
  int next_in_item_ = 0;
};

}  // namespace

absl::Status SetFromText(Message& message, const Field& field, std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (field.message_type() != nullptr) {
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    Message* value = field.is_repeated() ? reflection.AddMessage(&message, &field)
                                         : reflection.MutableMessage(&message, &field);
    if (IsColour(field) && !absl::StrContains(text, '=')) return SetColour(*value, text);
    if (auto* point = google::protobuf::DynamicCastMessage<v1::Point>(value))
      return SetPoint(*point, text);
    return ListReader(*value, field).Read(text);
  }
  if (!field.is_repeated()) return SetScalar(message, field, text);
  absl::Status status;
  for (const std::string_view part : absl::StrSplit(text, ',')) {
    status.Update(SetScalar(message, field, absl::StripAsciiWhitespace(part)));
  }
  return status;
}

std::string FormOf(const Field& field) {
  if (field.message_type() == v1::Fill::descriptor()) return kColourForm;
  const std::string_view more = field.is_repeated() ? ",..." : "";
  if (field.enum_type() != nullptr) return absl::StrCat(Choices(*field.enum_type()), more);
  if (IsBool(field)) return Spelled(field.name());
  if (field.message_type() == nullptr) {
    return absl::StrCat(absl::AsciiStrToUpper(Spelled(field.name())), more);
  }
  std::vector<std::string> numbers, words;
  for (const Field* own : FieldsOf(*field.message_type())) {
    if (own->message_type() == v1::Image::descriptor()) continue;
    if (!TakesNumbers(*own) && !IsBool(*own) && own->enum_type() == nullptr) {
      const char* value = IsColour(*own) ? "COLOUR" : own->message_type() != nullptr ? "XxY" : "N";
      words.push_back(absl::StrCat("[,", Spelled(own->name()), "=", value, "]"));
    } else if (!TakesNumbers(*own)) {
      words.push_back(absl::StrCat("[,", FormOf(*own), "]"));
    } else {
      numbers.push_back(FormOf(*own) + (own->message_type() == nullptr ? "" : ",..."));
    }
  }
  return absl::StrJoin(numbers, ",") + absl::StrJoin(words, "");
}

std::string Spelled(std::string_view name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", "-"}});
}

bool IsSameName(std::string_view a, std::string_view b) {
  const auto plain = [](std::string_view name) {
    return absl::StrReplaceAll(Spelled(name), {{"-", ""}, {" ", ""}});
  };
  return plain(a) == plain(b);
}

}  // namespace gridfill
