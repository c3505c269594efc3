#include "kernels/idle/idle.h"

namespace gridfill {
namespace {

__global__ void Idle(Grid) {}

}  // namespace

WorkItem IdleWork() {
  static const Variant& variant = BlockShapeVariants("idle", Idle, {1, 1}, {{32, 1}}).front();
  return {variant, {1, 1}, /*params=*/0};
}

}  // namespace gridfill
