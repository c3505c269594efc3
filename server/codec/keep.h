// The metadata that a result may take from its source. Each kind is a list of fields, which are
// copied one by one into a new block, so that nothing unlisted can pass.
#pragma once

#include "server/codec/codec.h"

namespace gridfill {

struct KeptFields {
  bool any() const { return capture || location || panorama; }

  bool capture = false;
  bool location = false;
  bool panorama = false;
};

// An `orientation` other than 1 is written too.
Metadata Keep(const Metadata& source, KeptFields fields, int orientation);

}  // namespace gridfill
