#include "compiler/syntax/ForeignNames.h"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace pipec {
namespace {

struct Counterpart {
  std::string_view names;  ///< With spaces between them.
  std::string_view spelling;
};

constexpr Counterpart kCounterparts[] = {
    // Sources and views.
    {"arange iota sequence counting_iterator make_counting_iterator CountingIterator xrange", "`range(n)`"},
    {"linspace", "`lo + (hi - lo) * range(n) / (n - 1)`"},
    {"fill fill_n full constant_iterator make_constant_iterator ConstantIterator", "`repeat(x, n)`"},
    {"zeros zeros_like", "`repeat(0, n)`"},
    {"ones ones_like", "`repeat(1, n)`"},
    {"generate generate_n fromfunction", "`tabulate(n, f)`"},
    {"rand uniform", "`random(n, seed)`"},
    {"randint", "`random_int(n, bound, seed)`"},
    {"size length shape", "`len(xs)`"},
    {"front", "`first(xs)`"},
    {"back", "`last(xs)`"},
    {"head copy_n", "`take(xs, n)`"},
    {"skip", "`drop(xs, n)`"},
    {"copy clone begin end", "the array's name alone, since stages take whole arrays and never change them"},
    {"array asarray device_vector vector list", "`[a, b, c]`, or declare `input xs: [f32]`"},
    {"transform for_each apply vectorize unary_transform transform_iterator make_transform_iterator TransformIterator "
     "DeviceTransform DeviceFor",
     "`map(xs, f)`"},
    {"binary_transform", "`zip(a, b) |> map(f)`"},
    {"zip_iterator make_zip_iterator ZipIterator column_stack", "`zip(a, b)`"},
    {"permutation_iterator make_permutation_iterator PermutationIterator", "`xs[indices]`"},
    {"flip reversed reverse_copy reverse_iterator make_reverse_iterator ReverseIterator", "`reverse(xs)`"},
    {"concatenate hstack append extend push push_back", "`concat(a, b)`"},
    {"tile", "`cycle(xs, n)`"},
    {"replace_if replace_copy_if transform_if", "`where(condition, new, xs)`"},
    {"diff ediff1d adjacent_difference DeviceAdjacentDifference", "`pairwise(xs) |> map((a, b) => b - a)`"},
    // Reductions and scans.
    {"accumulate reduce_into DeviceReduce", "`reduce(xs, op, init)`"},
    {"transform_reduce", "`xs |> map(f) |> reduce(op, init)`"},
    {"inner_product inner vdot", "`dot(a, b)`"},
    {"prod", "`product(xs)`"},
    {"average avg", "`mean(xs)`"},
    {"var", "`variance(xs)`"},
    {"stddev stdev", "`std(xs)`"},
    {"corr corrcoef pearsonr", "`correlation(a, b)`"},
    {"percentile", "`quantile(xs, q)`, with `q` from 0 to 1"},
    {"amin", "`min(xs)`"},
    {"amax", "`max(xs)`"},
    {"min_element", "`min(xs)`, or `argmin(xs)` for its position"},
    {"max_element", "`max(xs)`, or `argmax(xs)` for its position"},
    {"minmax_element", "`minmax(xs)`"},
    {"count_if count_nonzero", "`count(xs, p)`"},
    {"any_of", "`any(xs, p)`"},
    {"all_of", "`all(xs, p)`"},
    {"none_of", "`not any(xs, p)`"},
    {"find_if find_if_not index", "`find(xs, p)`"},
    {"inclusive_scan partial_sum DeviceScan", "`scan(xs, op)`"},
    {"transform_inclusive_scan", "`xs |> map(f) |> scan(op)`"},
    {"transform_exclusive_scan", "`xs |> map(f) |> exclusive_scan(op, init)`"},
    {"cumprod", "`scan(xs, *)`"},
    {"inclusive_scan_by_key", "`scan_by_key(keys, values, op)`"},
    {"DeviceRunLengthEncode", "`run_lengths(xs)`"},
    // Filters, sorts and searches.
    {"copy_if select compress extract DeviceSelect", "`filter(xs, p)`"},
    {"remove remove_if remove_copy remove_copy_if", "`reject(xs, p)`"},
    {"stable_partition partition_copy stable_partition_copy DevicePartition", "`partition(xs, p)`"},
    {"nonzero flatnonzero argwhere", "`positions(xs, p)`"},
    {"unique_copy", "`unique(xs)`"},
    {"unique_by_key unique_by_key_copy", "`zip(keys, values) |> unique_by((k, _) => k)`"},
    {"sorted stable_sort radix_sort DeviceRadixSort", "`sort(xs)`"},
    {"merge_sort DeviceMergeSort", "`sort_with(xs, less)`"},
    {"sort_by_key stable_sort_by_key lexsort", "`zip(keys, values) |> sort_by((k, _) => k)`"},
    {"nlargest partial_sort argpartition", "`top_k(xs, k)`"},
    {"searchsorted bisect_left", "`lower_bound(sorted, x)`"},
    {"digitize bisect_right", "`upper_bound(sorted, x)`"},
    {"merge_by_key DeviceMerge", "`merge_by(a, b, key)`"},
    {"set_union union1d", "`union(a, b)`"},
    {"set_intersection intersect1d", "`intersection(a, b)`"},
    {"set_difference setdiff1d", "`difference(a, b)`"},
    {"set_symmetric_difference setxor1d", "`symmetric_difference(a, b)`"},
    {"histogram_even DeviceHistogram", "`histogram(xs, bins, lo, hi)`"},
    {"put scatter_if", "`scatter(dest, indices, values)`"},
    // Keys and joins.
    {"isin is_in in1d", "`contains(xs, x)`"},
    {"get_indexer get_loc index_of lookup", "`index_in(keys, x)`"},
    {"factorize unique_inverse dictionary_encode", "`encode(xs)`"},
    {"drop_duplicates", "`distinct(xs)`"},
    {"nunique n_unique count_distinct", "`len(distinct(xs))`"},
    {"value_counts", "`xs |> group_by(x => x) |> map((x, row) => (x, len(row)))`"},
    {"groupby agg aggregate", "`xs |> group_by(key) |> map((k, row) => ...)`"},
    {"inner_join hash_join", "`join(a, b, key_a, key_b)`"},
    {"left_outer_join right_join outer_join", "`left_join(a, b, key_a, key_b, default)`"},
    {"semi_join anti_join", "`filter(a, x => contains(b.key, x.key))`, or the same with `reject`"},
    {"group_join cogroup", "`matches(a, b, key_a, key_b)`"},
    {"partition_by", "`over(xs, key, f)`"},
    {"sort_values order_by descending", "`sort_by(xs, r => (desc(r.a), r.b))`"},
    {"lag lead roll", "`shift(xs, n, fill)`"},
    {"assign with_columns mutate", "`map(xs, r => {...r, name: value})`"},
    // Text.
    {"splitlines readlines", "`lines(text)`"},
    {"split_part", "`field(s, separator, n)`"},
    {"startswith", "`starts_with(s, part)`"},
    {"endswith", "`ends_with(s, part)`"},
    {"strstr strpos instr", "`find_text(s, part)`"},
    {"fnmatch ilike", "`like(s, pattern)`"},
    {"tolower to_lowercase lowercase", "`lower(s)`"},
    {"toupper to_uppercase uppercase", "`upper(s)`"},
    {"strip", "`trim(s)`"},
    {"substr substring", "`str(s[start:end])`"},
    {"atoi stoi strtol parseint", "`parse_int(s)`"},
    {"atof stod strtod to_numeric parsefloat", "`parse_float(s)`"},
    // Rows.
    {"reshape", "`chunks(xs, width)`"},
    {"ravel", "`flatten(rows)`"},
    {"sliding_window_view rolling", "`windows(xs, n)`"},
    {"segmented_reduce reduceat DeviceSegmentedReduce", "`xs |> segments(offsets) |> map(row => reduce(row, op))`"},
    {"segmented_sort DeviceSegmentedSort DeviceSegmentedRadixSort", "`xs |> segments(offsets) |> map(sort)`"},
    // Scalars.
    {"minimum fmin", "`min(a, b)`"},
    {"maximum fmax", "`max(a, b)`"},
    {"clip", "`clamp(x, lo, hi)`"},
    {"pow powf power", "`a ** b`"},
    {"mod fmod", "`a % b`"},
    {"fabs fabsf absolute", "`abs(x)`"},
    {"ln", "`log(x)`"},
    {"plus add", "`+`"},
    {"multiplies multiply", "`*`"},
    {"less", "`<`"},
    {"greater", "`>`"},
    {"astype static_cast", "a type's name as a function: `f32(xs)`"},
    // Types.
    {"int", "`i32` or `i64`"},
    {"float", "`f32` or `f64`"},
    {"int8 int8_t", "`i8`"},
    {"int16 int16_t short", "`i16`"},
    {"int32 int32_t", "`i32`"},
    {"int64 int64_t long", "`i64`"},
    {"uint8 uint8_t char byte", "`u8`"},
    {"uint16 uint16_t", "`u16`"},
    {"uint32 uint32_t uint unsigned", "`u32`"},
    {"uint64 uint64_t size_t usize", "`u64`"},
    {"float16 half", "`f16`"},
    {"bfloat16", "`bf16`"},
    {"float32", "`f32`"},
    {"float64 double", "`f64`"},
    {"string", "`str`"},
    {"datetime datetime64", "`timestamp`"},
    // Words of other languages.
    {"print printf println", "the value alone on a line, or `output name = value`"},
    {"return", "the result alone, as the function's last line"},
};

/// Whatever the case, since ThrustRTC has Thrust's names with capitals.
bool lists(std::string_view names, std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::any_of(std::views::split(names, ' '),
                             [&](auto word) { return std::ranges::equal(word, name, {}, lower, lower); });
}

}  // namespace

std::optional<std::string_view> counterpartOf(std::string_view name) {
  for (const Counterpart& entry : kCounterparts) {
    if (lists(entry.names, name)) return entry.spelling;
  }
  return std::nullopt;
}

bool isForeignPrefix(std::string_view name) {
  return lists("np numpy cp cupy torch math trtc thrust cub cuda std", name);
}

}  // namespace pipec
