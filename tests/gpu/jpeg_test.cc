// The JPEG kernels against libjpeg-turbo, which the CPU back end uses, in batches of unequal files.

#include "server/formats/jpeg/gpu/tuning.h"
#include "server/formats/jpeg/progressive.h"
#include "tests/codec/random_jpegs.h"
#include "tests/gpu/gpu_test.h"

namespace gridfill {
namespace {

class Jpeg : public GpuTest {
 protected:
  static v1::ProcessRequest Request(const std::string& file, std::string_view text) {
    v1::ProcessRequest request = ParseRequest(text);
    request.mutable_image()->set_encoded(file);
    return request;
  }

  // Runs those that can be planned as one batch. Returns the failure of each, and expects the CPU
  // back end's bytes of those that have none.
  std::vector<std::string_view> Run(const std::vector<v1::ProcessRequest>& requests) {
    std::vector<std::unique_ptr<Planned>> plans;
    for (const v1::ProcessRequest& request : requests) {
      auto planned = Planned::Make(request, {.gpu_tuning = &untuned_, .max_pixels = 1 << 24});
      if (planned.ok()) plans.push_back(*std::move(planned));
    }
    RunOnPoisonedMemory(plans);
    std::vector<std::string_view> failures;
    for (const std::unique_ptr<Planned>& planned : plans) {
      if (!failures.emplace_back(planned->plan.graph.Failure()).empty()) continue;
      EXPECT_TRUE(planned->Finish() == RunOnCpu(planned->chain.request))
          << "request " << failures.size() - 1;
    }
    return failures;
  }

  void ExpectAllOnTheGpu(const std::vector<v1::ProcessRequest>& requests) {
    EXPECT_EQ(Run(requests), std::vector<std::string_view>(requests.size()));
  }

 private:
  const TuningTable untuned_;
};

TEST_F(Jpeg, EveryVariantDecodesAndEncodesEveryKindOfFile) {
  for (const TuningClass* of : GpuCodecOf(FileFormat::kJpeg).tuning) {
    for (const Variant* variant : of->candidates) {
      SCOPED_TRACE(variant->name);
      std::vector<v1::ProcessRequest> requests;
      while (requests.size() < 12) {
        const std::string file = RandomJpeg(requests.empty() ? 700 : 150, random);
        if (Probe(file, INT64_MAX)->layout.channels() == 1 && of == &JpegToRgbTuning()) continue;
        v1::ProcessRequest& request = requests.emplace_back(
            Request(file, "outputs {} outputs { output { format: IMAGE_FORMAT_RAW } }"));
        request.mutable_launch()->set_variant(variant->name);
        v1::Output& output = *request.mutable_outputs(0)->mutable_output();
        output.set_quality(Between(1, 100));
        output.set_subsampling(static_cast<v1::Subsampling>(Between(0, 3)));
        output.set_effort(static_cast<v1::Effort>(Between(0, 2)));
      }
      ExpectAllOnTheGpu(requests);
    }
  }
}

TEST_F(Jpeg, DecodesEveryKindOfProgressiveFile) {
  std::vector<v1::ProcessRequest> requests;
  for (int i = 0; i < 48; ++i) {
    const std::string file = RandomJpeg(i % 16 == 0 ? 500 : 100, random, /*progressive=*/true);
    ASSERT_TRUE(codec::LayOutProgressive(file));
    requests.push_back(Request(file, "outputs { output { format: IMAGE_FORMAT_RAW } }"));
  }
  ExpectAllOnTheGpu(requests);
}

TEST_F(Jpeg, EncodesTheResultsOfRandomChains) {
  std::vector<v1::ProcessRequest> requests;
  for (int seed = 0; seed < 40; ++seed) {
    for (v1::Branch& branch : *requests.emplace_back(RandomRequest(seed)).mutable_outputs()) {
      branch.clear_output();
      branch.mutable_output()->set_format(v1::IMAGE_FORMAT_JPEG);
    }
  }
  ExpectAllOnTheGpu(requests);
}

TEST_F(Jpeg, PreservesAsTheHostDoesFromOnlyThePartsThatItDecodes) {
  std::vector<v1::ProcessRequest> requests;
  for (int i = 0; i < 64; ++i) {
    const std::string exif = std::string("Exif\0\0", 6) + Exif(i % 8 + 1, true);
    const std::string file =
        WithSegments(RandomJpeg(400, random, /*progressive=*/i % 7 < 2), JpegSegment(0xE1, exif));
    const ImageLayout layout = Probe(file, INT64_MAX)->layout;
    v1::ProcessRequest& request = requests.emplace_back(Request(
        file, i % 3 == 0 ? "steps { pixelate { cell: 11 } }" : "steps { gaussian { sigma: 3 } }"));
    request.add_outputs()->mutable_output()->set_preserve(true);
    v1::Step& step = *request.mutable_steps(0);
    step.set_coordinates(v1::COORDINATES_STORED);
    step.set_border(static_cast<v1::Border>(Between(0, 5)));
    step.mutable_regions()->set_feather(i % 5 == 0 ? 0.2 : 0);
    for (int count = Between(0, 3); count > 0; --count) {
      v1::Rect& rect = *step.mutable_regions()->add_rects();
      rect.set_x(Between(0, layout.width - 1));
      rect.set_y(Between(0, layout.height - 1));
      rect.set_width(Between(1, 50));
      rect.set_height(Between(1, 50));
    }
  }
  ExpectAllOnTheGpu(requests);
}

TEST_F(Jpeg, ADamagedFileGivesLibjpegsBytesOrFailsAloneInItsBatch) {
  int failed = 0;
  for (int batch = 0; batch < 8; ++batch) {
    std::vector<v1::ProcessRequest> requests;
    for (int i = 0; i < 64; ++i) {
      const std::string file = RandomJpeg(i == 20 ? 500 : 90, random, /*progressive=*/i % 3 == 0);
      requests.push_back(Request(i < 16 ? file : Mutated(file, random),
                                 i % 2 == 0 ? "outputs { output { preserve: true } }" : ""));
    }
    const std::vector<std::string_view> failures = Run(requests);
    for (size_t i = 0; i < failures.size(); ++i) {
      EXPECT_TRUE(i >= 16 || failures[i].empty()) << "a whole file failed";
      failed += failures[i].empty() ? 0 : 1;
    }
  }
  EXPECT_GT(failed, 40);
}

// More units and slices than one thread block takes at a time, in launches that are cut into bands.
TEST_F(Jpeg, LargeLaunchesGiveTheSameBytes) {
  const Picture noise = Noise({4000, 3000, PixelFormat::kRgb});
  const auto fine = [](auto& codec) { jpeg_set_quality(&codec, 95, TRUE); };
  const auto restarts = [](auto& codec) { codec.restart_interval = 2500; };
  ExpectAllOnTheGpu({Request(WriteJpeg(noise, fine), ""),
                     Request(WriteJpeg(noise, restarts), "outputs { output { preserve: true } }")});
}

TEST_F(Jpeg, BlocksMayOutgrowTheirRoomButAScanThatDoesIsReported) {
  const auto preserved = [](const Picture& picture) {
    // A few large divisors make a fine table look coarse, so it gets too little room for noise.
    const std::string file = WriteJpeg(picture, [](auto& codec) {
      jpeg_set_quality(&codec, 100, TRUE);
      std::fill_n(codec.quant_tbl_ptrs[0]->quantval + 60, 4, 255);
    });
    return Request(file, "outputs { output { preserve: true } }");
  };
  const Picture noise = Noise({256, 256});
  const Picture half_noise =
      Paint(noise.layout, [&](int x, int y, int c) { return x < 128 ? 77 : noise.at(x, y, c); });
  EXPECT_EQ(Run({preserved(half_noise), preserved(noise)}),
            (std::vector<std::string_view>{"", "overflow"}));
}

}  // namespace
}  // namespace gridfill
