#include "runtime/plan/Residence.h"

namespace pipec::rt {

std::vector<Point> pointsOf(const Plan& plan, const Loop& loop) {
  std::vector<Point> points;
  std::vector<Point> pending{{loop.body, 0, Point::kOutermost}};
  while (!pending.empty()) {
    const Point point = pending.back();
    if (point.index == plan[point.body].size()) {
      pending.pop_back();
      continue;
    }
    ++pending.back().index;
    const auto number = static_cast<uint32_t>(points.size());
    points.push_back(point);
    const Instruction& instruction = plan[point.body][point.index];
    if (const auto* inner = std::get_if<Loop>(&instruction)) pending.push_back({inner->body, 0, number});
    if (const auto* branch = std::get_if<If>(&instruction))
      pending.insert(pending.end(), {{branch->otherwise, 0, number}, {branch->then, 0, number}});
  }
  return points;
}

}  // namespace pipec::rt
