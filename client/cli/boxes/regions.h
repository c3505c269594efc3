// An image's boxes as the server takes them, and whether they suit that image.
#pragma once

#include "absl/status/status.h"
#include "client/cli/boxes/boxes.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill::boxes {

// Rectangles in pixels are rounded outward.
v1::Regions ToRegions(const ImageBoxes& boxes, v1::Shape shape);

// Where the server's `error` names a shape of the first step, puts the shape's place in its file.
absl::Status WithPlace(const ImageBoxes& boxes, const absl::Status& error);

// Fails if the detector may never have seen the image.
absl::Status CheckListed(const ImageBoxes& boxes);

// Fails if the box file states another size, as its boxes would then land in the wrong place.
absl::Status CheckSize(const ImageBoxes& boxes, ImageSize size);

// The size of the picture to which shapes in these coordinates refer.
ImageSize SizeAsSeen(const v1::Source& source, v1::Coordinates coordinates);

}  // namespace gridfill::boxes
