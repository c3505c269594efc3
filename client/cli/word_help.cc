#include "client/cli/word_help.h"

#include <utility>

namespace gridfill {
namespace {

constexpr std::pair<std::string_view, const char*> kHelp[] = {
    {"variant", "Force one of the GPU kernels that `gridfill info` lists"},
    {"first-frame", "Take only the first frame of an animation, or the first page of a TIFF"},

    {"crop", "Keep this rectangle. 224x224,centered keeps the middle"},
    {"resize",
     "Scale to fit these bounds, such as 1600, x900 or 200x200,cover. The defaults are inside and "
     "lanczos. Only exact, outside or enlarge scales a picture up. contain pads it with a "
     "background or a blurred backdrop. focus, such as top or 0.5x0.2, moves cover's crop"},
    {"overlay",
     "Lay a picture such as a watermark on top, by default at the bottom right and at its own "
     "size, as in logo.png,position=top-left,margin=10,relative-width=0.2"},
    {"turn", "Turn clockwise by 90, 180 or 270 degrees. mirror swaps left and right first"},
    {"gaussian",
     "Blur with a sigma of up to 300 pixels. relative-sigma=0.2 scales it to each region instead"},
    {"box", "Blur with the mean of a window of this odd size"},
    {"pixelate", "Make square cells of CELL pixels. cells=4 makes 4 along each region instead"},
    {"fill", "Paint black, white, #RRGGBB or R,G,B. It is the only safe way to hide text"},
    {"median", "Remove speckles, with a window of this odd size from 3 to 255"},
    {"bilateral", "Smooth but keep edges, such as 9,50,3. The size is odd, from 3 to 31"},
    {"sharpen", "Apply an unsharp mask, such as 1 or 1.5,150,3"},
    {"convolve", "Apply whole-number weights, row by row, such as 3x1,-1,0,1,offset=128"},

    {"region", "Filter only this shape. Repeat it for more"},
    {"relative-region", "Filter only this shape, in fractions of the picture from 0 to 1"},
    {"polygon",
     "Filter only this polygon, such as \"10,10 90,10 50,80\". Add ,relative if the points are "
     "fractions. Repeat it for more"},
    {"found-on",
     "The size of the picture on which the shapes were measured. They are scaled from it"},
    {"grow", "Enlarge each shape by this fraction of its size, from 0 to 4"},
    {"feather", "Fade out around each shape, over this fraction of its size, from 0 to 1"},
    {"border",
     "What the filter sees beyond the image's edge. The default is reflect-101, or replicate for a "
     "median"},
    {"alpha", "Weight colours by alpha (the default), or filter each channel alone as OpenCV does"},
    {"mask", "A grey image of the same size. White is filtered, and black is kept"},
    {"coordinates", "Use stored if the shapes or the mask ignore the file's EXIF orientation"},

    {"format", "The file format. By default the output's extension decides"},
    {"quality", "From 1 to 100, for JPEG, WebP and AVIF. The defaults are 90, 80 and 60"},
    {"subsampling", "The colour detail of a JPEG or AVIF. The default is yuv420; yuv444 keeps all"},
    {"effort", "small spends more time to make a smaller file of the same quality"},
    {"preserve", "Save with the source's own settings, and change as little of it as possible"},
    {"keep", "The metadata to copy. By default it is dropped"},
    {"srgb", "Convert the colours to sRGB, so that the file needs no colour profile"},
    {"pixel-format", "Convert to these channels. Where alpha is dropped, white shows through"},
    {"sample-type", "Convert to 8 or 16 bits a sample"},
    {"lossless", "Make a WebP lossless"},
};

}  // namespace

const char* HelpFor(std::string_view word) {
  for (const auto& [name, help] : kHelp) {
    if (name == word) return help;
  }
  return "";
}

}  // namespace gridfill
