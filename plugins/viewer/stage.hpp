// Draws a model with MuJoCo's renderer, in the current OpenGL context.
#pragma once

#include "model.hpp"
#include "view.hpp"

namespace tandem::viewer {

class Stage {
 public:
  // `size` is that of the offscreen buffer.
  Stage(const TandemViewArgs& args, Size size, mjtFramebuffer buffer);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  void draw(const TandemScene& scene, Size size);
  // RGB, from the bottom row up.
  void read_pixels(Size size, unsigned char* pixels) const;
  // By shares of the window's height.
  void move_camera(mjtMouse action, double right, double down);

 private:
  mujoco::ModelPointer model_;
  mujoco::DataPointer data_;
  mjvCamera camera_{};
  mjvOption options_{};
  mjvScene scene_{};
  mjrContext context_{};
};

}  // namespace tandem::viewer
