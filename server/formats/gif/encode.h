// Writes GIFs.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

// It is exact if the pixels that change in each frame have few enough colours. A pixel that is
// less than half opaque becomes transparent. One that does not change keeps the colour that it got.
decltype(Encode) EncodeGif;

// Frames are left out where they come faster than browsers show a GIF's.
int CountGifFrames(const Animation& animation);

}  // namespace gridfill::codec
