#include "server/rpc/wire.h"

#include "absl/strings/match.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "server/base/status.h"
#include "server/ops/regions/shapes.h"

namespace gridfill {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

// Two bytes on the wire can become fifty in memory, so fields are counted before they are parsed.
constexpr int kMaxFields = 10 * kMaxRegions + 3 * kMaxPolygonPoints;

// Returns false if the message is malformed, or once `fields` passes the limit. No request type
// contains itself, which bounds the recursion.
bool CountFields(CodedInputStream& in, const Descriptor& type, int& fields) {
  enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  while (const uint32_t tag = in.ReadTag()) {
    if (++fields > kMaxFields) return false;
    const uint32_t wire_type = tag % 8;
    uint64_t number = 0;
    int size_bytes = wire_type == kFixed64 ? 8 : wire_type == kFixed32 ? 4 : 0;
    if (wire_type == kVarint && !in.ReadVarint64(&number)) return false;
    if (wire_type == kDelimited && !in.ReadVarintSizeAsInt(&size_bytes)) return false;
    const FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag / 8));
    if (wire_type == kDelimited && field != nullptr && field->message_type() != nullptr) {
      const CodedInputStream::Limit outer = in.PushLimit(size_bytes);
      if (!CountFields(in, *field->message_type(), fields)) return false;
      in.PopLimit(outer);
    } else if (!in.Skip(size_bytes)) {
      return false;
    }
  }
  return true;
}

absl::Status Parse(grpc::ByteBuffer& wire, google::protobuf::Message& request) {
  bool sound = true;
  if (wire.Length() > kMaxFields) {
    int fields = 0;
    grpc::ProtoBufferReader reader(&wire);
    CodedInputStream in(&reader);
    sound = CountFields(in, *request.GetDescriptor(), fields);
    if (fields > kMaxFields) {
      return Invalid("the request has over ", kMaxFields, " fields; the limit on regions is ",
                     kMaxRegions, ", and on their points ", kMaxPolygonPoints);
    }
  }
  grpc::ProtoBufferReader reader(&wire);
  if (sound && request.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  return Invalid("the message is not a valid ", request.GetTypeName());
}

}  // namespace

absl::Status ParseRequest(grpc::ByteBuffer& wire, google::protobuf::Message& request) {
  absl::Status status = Parse(wire, request);
  wire.Clear();
  return status;
}

absl::Status RefuseUnknownFields(const google::protobuf::Message& request) {
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(request); !unknown.empty()) {
    return Invalid("field number ", unknown.field(0).number(), " of ",
                   request.GetDescriptor()->name(),
                   " is unknown to this server, which may be older than the client");
  }
  const Descriptor& type = *request.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (field->message_type() == nullptr) continue;
    const bool repeated = field->is_repeated();
    const int count =
        repeated ? reflection.FieldSize(request, field) : reflection.HasField(request, field);
    for (int index = 0; index < count; ++index) {
      const absl::Status status =
          RefuseUnknownFields(repeated ? reflection.GetRepeatedMessage(request, field, index)
                                       : reflection.GetMessage(request, field));
      if (status.ok()) continue;
      return Prefixed(absl::StrCat(field->name(), repeated ? absl::StrCat("[", index, "]") : "",
                                   absl::StartsWith(status.message(), "field number") ? ": " : "."),
                      status);
    }
  }
  return absl::OkStatus();
}

}  // namespace gridfill
