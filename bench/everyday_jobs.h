// Ten jobs on the kinds of file that people have, all made from one photo.
#pragma once

#include <span>

#include "bench/chart.h"
#include "bench/results.h"
#include "bench/work.h"

namespace gridfill {

struct EverydayJob {
  const char* row;
  const char* title;
  FileWork (*make)(const cv::Mat& photo);
};

std::span<const EverydayJob> EverydayJobs();

// A bar for each job that `results` has measured, and their geometric mean.
Chart EverydayChart(const Results& results);

// One of them: eight faces in a phone's photo.
FileWork PhoneRedaction(const cv::Mat& photo);

// 1080p of text, with a small photo.
std::string ScreenshotPng(const cv::Mat& photo);

// Eight squares that do not touch.
std::vector<cv::Rect> Faces(cv::Size image, int side);

}  // namespace gridfill
