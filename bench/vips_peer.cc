#include "bench/vips_peer.h"

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

// The library comes from a self-contained wheel, which has no headers. The trailing arguments are
// names and values of options, and end with a null.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
struct VipsImage;
int vips_init(const char* program);
void vips_concurrency_set(int threads);
void vips_cache_set_max(int operations);
const char* vips_error_buffer();
VipsImage* vips_image_new_from_buffer(const void* file, size_t size, const char* options, ...);
int vips_thumbnail_buffer(const void* file, size_t size, VipsImage** out, int width, ...);
int vips_thumbnail_image(VipsImage* in, VipsImage** out, int width, ...);
VipsImage* vips_image_copy_memory(VipsImage* in);
int vips_autorot(VipsImage* in, VipsImage** out, ...);
int vips_gaussblur(VipsImage* in, VipsImage** out, double sigma, ...);
int vips_crop(VipsImage* in, VipsImage** out, int x, int y, int width, int height, ...);
int vips_insert(VipsImage* in, VipsImage* part, VipsImage** out, int x, int y, ...);
int vips_ifthenelse(VipsImage* mask, VipsImage* white, VipsImage* black, VipsImage** out, ...);
int vips_image_write_to_buffer(VipsImage* in, const char* suffix, void** file, size_t* size, ...);
void g_object_unref(void* object);
void g_free(void* memory);
}
// NOLINTEND(readability-identifier-naming)

namespace gridfill {
namespace {

// Cuts the Gaussian off at three sigma, as OpenCV does.
constexpr double kLeastAmplitude = 0.011;

// The images of one file's way. libvips computes them only when the last is written.
class Images {
 public:
  VipsImage* Open(const std::string& file, const char* options) {
    return Own(vips_image_new_from_buffer(file.data(), file.size(), options, nullptr));
  }

  // `call` is given the place for its output.
  template <typename Call>
  VipsImage* Make(Call call) {
    VipsImage* image = nullptr;
    return Own(call(&image) == 0 ? image : nullptr);
  }

  VipsImage* Own(VipsImage* image) {
    CHECK(image != nullptr) << vips_error_buffer();
    return owned_.emplace_back(image, g_object_unref).get();
  }

 private:
  std::vector<std::unique_ptr<VipsImage, void (*)(void*)>> owned_;
};

VipsImage* Upright(const FileWork& work, const std::string& file, Images& images) {
  if (work.max_width > 0) {
    return images.Make([&](VipsImage** out) {
      return vips_thumbnail_buffer(file.data(), file.size(), out, work.max_width, "height", 65535,
                                   nullptr);
    });
  }
  // A picture that is read only once, from the top, need not be held whole.
  const bool once = work.regions.empty() && work.mask.empty();
  VipsImage* stored = images.Open(file, once ? "access=sequential" : "");
  return images.Make([&](VipsImage** out) { return vips_autorot(stored, out, nullptr); });
}

size_t SavedBytes(VipsImage* image, const std::string& suffix) {
  void* encoded = nullptr;
  size_t size_bytes = 0;
  CHECK(vips_image_write_to_buffer(image, suffix.c_str(), &encoded, &size_bytes, nullptr) == 0)
      << vips_error_buffer();
  g_free(encoded);
  return size_bytes;
}

// Returns the size of the result.
size_t Process(const FileWork& work, const std::string& file) {
  Images images;
  VipsImage* original = Upright(work, file, images);
  VipsImage* blurred = images.Make([&](VipsImage** out) {
    return vips_gaussblur(original, out, work.sigma, "min_ampl", kLeastAmplitude, nullptr);
  });
  VipsImage* result = work.regions.empty() ? blurred : original;
  for (const auto& [x, y, width, height] : work.regions) {
    VipsImage* part = images.Make(
        [&](VipsImage** out) { return vips_crop(blurred, out, x, y, width, height, nullptr); });
    result =
        images.Make([&](VipsImage** out) { return vips_insert(result, part, out, x, y, nullptr); });
  }
  if (!work.mask.empty()) {
    VipsImage* mask = images.Open(work.mask, "access=sequential");
    result = images.Make([&](VipsImage** out) {
      return vips_ifthenelse(mask, blurred, original, out, "blend", 1, nullptr);
    });
  }
  // From quality 90 on, libvips would not subsample unless told to.
  const char* suffix = work.extension == ".jpg"   ? ".jpg[Q=90,subsample_mode=on]"
                       : work.extension == ".png" ? ".png[compression=1]"
                                                  : ".webp[Q=90,effort=0]";
  return SavedBytes(result, suffix);
}

size_t Process(const UploadWork& work, const std::string& file) {
  constexpr int kOnlyDown = 2, kNoCrop = 0, kCropToCentre = 1, kAnyHeight = 65535;
  Images images;
  const int widest = work.widths.back();
  VipsImage* largest = images.Make([&](VipsImage** out) {
    return vips_thumbnail_buffer(file.data(), file.size(), out, widest, "height",
                                 work.square ? widest : kAnyHeight, "size", kOnlyDown, "crop",
                                 work.square ? kCropToCentre : kNoCrop, "option_string",
                                 file.starts_with("GIF") ? "n=-1" : "", nullptr);
  });
  if (work.widths.size() > 1) largest = images.Own(vips_image_copy_memory(largest));
  const std::string suffix = absl::StrCat(work.extension, "[Q=", work.quality,
                                          work.extension == ".avif" ? ",effort=1]" : "]");
  size_t size_bytes = 0;
  for (const int width : work.widths) {
    const auto shrink = [&](VipsImage** out) {
      return vips_thumbnail_image(largest, out, width, "height", kAnyHeight, "size", kOnlyDown,
                                  nullptr);
    };
    size_bytes += SavedBytes(width == widest ? largest : images.Make(shrink), suffix);
  }
  return size_bytes;
}

// libvips starts threads, so it is set up only after the fork.
template <typename Work>
PeerReport Run(const Work& work, double seconds) {
  bool ready = false;
  return RunPeer(work.files, seconds, [&](const std::string& file) {
    if (!std::exchange(ready, true)) {
      CHECK(vips_init("gridfill-bench") == 0) << vips_error_buffer();
      vips_concurrency_set(1);  // an image for each core is faster than all cores on each image
      vips_cache_set_max(0);    // or it would remember the result
    }
    return Process(work, file);
  });
}

}  // namespace

PeerReport RunVips(const FileWork& work, double seconds) { return Run(work, seconds); }
PeerReport RunVips(const UploadWork& work, double seconds) { return Run(work, seconds); }

}  // namespace gridfill
