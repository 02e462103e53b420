// The interface that the window and the video share.
#pragma once

#include <memory>
#include <string>

#include "tandem/abi/viewer.h"

struct TandemView {
  virtual ~TandemView() = default;
  virtual TandemKeys show(const TandemScene& scene) = 0;
  virtual void finish() {}
  virtual const uint8_t* pixels(int32_t* /*width*/, int32_t* /*height*/) const { return nullptr; }
};

namespace tandem::viewer {

struct Size {
  int width, height;
};

std::unique_ptr<TandemView> open_window(const TandemViewArgs& args, Size size);
// Also serves an offscreen view with no file.
std::unique_ptr<TandemView> open_video(const TandemViewArgs& args, Size size);

}  // namespace tandem::viewer
