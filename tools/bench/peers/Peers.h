// Each of these makes a job's inputs, times the calls that a user of CUB or Thrust would write, and states the answers.
#pragma once

#include "tools/bench/peers/Trial.h"

namespace pipec::bench::peers {

/// Of the CUB and Thrust that they are compiled with.
std::string version();

// Statistics.cu
void boundingBox(Trial& trial);
void fiveStatistics(Trial& trial);

// Pipelines.cu
void filterSquareSum(Trial& trial);
void drawdown(Trial& trial);
void filterScan(Trial& trial);
void filterSort(Trial& trial);

// Primitives.cu
void map(Trial& trial);
void sum(Trial& trial);
void argmax(Trial& trial);
void scan(Trial& trial);

// Selections.cu
void filterHalf(Trial& trial);
void partition(Trial& trial);
void unique(Trial& trial);
void uniqueByKey(Trial& trial);

// Keyed.cu
void reduceByKey(Trial& trial);
void scanByKey(Trial& trial);
void sortPairs(Trial& trial);
void sumByIndex(Trial& trial);
void sumByGroup(Trial& trial);

// Sorts.cu
void sort(Trial& trial);
void sortSmallKeys(Trial& trial);
void median(Trial& trial);
void top100(Trial& trial);

// Merges.cu
void sortWith(Trial& trial);
void merge(Trial& trial);

// Histograms.cu, whose parameter is the number of bins.
void histogram(Trial& trial);

// Rows.cu and RowSorts.cu, whose parameter is the mean length of a row.
void sumEvenRows(Trial& trial);
void sumJitteredRows(Trial& trial);
void sumHarmonicRows(Trial& trial);
void softmaxOfRows(Trial& trial);
void cumsumOfRows(Trial& trial);
void sortRows(Trial& trial);

}  // namespace pipec::bench::peers
