// A job is a script in jobs/ and a function here. To add one, write both and list the function at the end of its file.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/Trial.h"

namespace pipec::bench {

struct Job {
  std::string name;  ///< Of its script too, up to any `/`.
  std::string peer;
  void (*prepare)(Trial& trial);
};

std::vector<Job> histogramJobs();
std::vector<Job> keyedJobs();
std::vector<Job> pipelineJobs();
std::vector<Job> primitiveJobs();
std::vector<Job> rankJobs();
std::vector<Job> rowJobs();
std::vector<Job> selectionJobs();
std::vector<Job> sortJobs();

/// How far apart two float sums may be, as a fraction, for having added the same items in different orders.
constexpr double kSumTolerance = 1e-4;

}  // namespace pipec::bench
