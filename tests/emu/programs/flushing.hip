// Under -fgpu-flush-denormals-to-zero, float arithmetic flushes its operands and results.
// Half and double, moves and sign operations do not.
#include "check.hpp"

int main() {
  const auto product = [] __device__(auto a, auto b) { return a * b; };
  CHECK(bits(on_device(product, -0x1p-126F, 0.5F)) == 0x80000000);
  CHECK(on_device(product, 0x1p-127F, 4.0F) == 0);
  CHECK(on_device(product, 0x1p-126F, 2.0F) == 0x1p-125F);
  CHECK(on_device(product, 0x1p-1022, 0.5) == 0x1p-1023);
  CHECK(bits(on_device(product, half_of(2), Half(0.5))) == 1);
  CHECK(on_device([] __device__(float a, float b) -> int { return a == b; }, 0x1p-127F, 0.0F) == 1);
  CHECK(on_device([] __device__(float a) { return -a; }, 0x1p-127F) == -0x1p-127F);
  // gfx90a has v_mad_f32, which rounds the product, and the back end fuses all the same.
  CHECK(on_device([] __device__(float a, float c) { return a * a - c; }, 1 + 0x1p-12F,
                  1 + 0x1p-11F) == 0x1p-24F);
  return verdict();
}
