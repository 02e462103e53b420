// Draws a model with MuJoCo's renderer, in the current OpenGL context.
#pragma once

#include "model.hpp"
#include "view.hpp"

namespace tandem::viewer {

class Renderer {
 public:
  // `size` is that of the offscreen buffer.
  Renderer(const TandemViewArgs& args, Size size, mjtFramebuffer buffer);
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  ~Renderer();

  void draw(const TandemScene& scene, Size size);
  // RGB, from the bottom row up.
  void read_pixels(Size size, unsigned char* pixels) const;
  // `right` and `down` are fractions of the window's height.
  void move_camera(mjtMouse action, double right, double down);

 private:
  // The scene's arrows, and the contacts that MuJoCo finds in its pose.
  void add_markers(const TandemScene& scene);

  bool shows_markers_ = false;
  mujoco::ModelPointer model_;
  mujoco::DataPointer data_;
  mjvCamera camera_{};
  mjvOption options_{};
  mjvScene scene_{};
  mjrContext context_{};
};

}  // namespace tandem::viewer
