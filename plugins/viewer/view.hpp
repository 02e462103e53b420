// The interface that the window and the video share.
#pragma once

#include <memory>
#include <string>

#include "tandem/abi/viewer.h"

struct TandemView {
  virtual ~TandemView() = default;
  virtual TandemKeys show(const TandemScene& scene) = 0;
  virtual void finish() {}
};

namespace tandem::viewer {

struct Size {
  int width, height;
};

std::unique_ptr<TandemView> open_window(const TandemViewArgs& args, Size size);
std::unique_ptr<TandemView> open_video(const TandemViewArgs& args, Size size);

}  // namespace tandem::viewer
