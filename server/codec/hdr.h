// The curves of PQ and HLG (ITU-R BT.2100). Light is in units of paper white, which is 203 nits.
#pragma once

#include "server/codec/codec.h"

namespace gridfill::codec {

// From light to a sample, which is from 0 to 1.
double HdrSignal(Cicp hdr, double light);

// From a sample to the light, from 0 to 1, that shows it on an ordinary screen. Shadows and middle
// tones are as they were, and highlights are squeezed into the room above them.
double ToneMappedLight(Cicp hdr, double signal);

}  // namespace gridfill::codec
