// A viewer plugin's window, video or offscreen image of a task's environments.
#pragma once

#include "env/vector_env.hpp"

namespace tandem {

class View {
 public:
  enum class Target { kWindow, kVideo, kPixels };

  View(const Catalog& catalog, const Section& settings, const Task& task, Target target,
       const std::string& video = "");

  TandemKeys show(const VectorEnv& envs, int env, const std::string& caption) const;
  // The last frame of kPixels: RGB, from the bottom row up.
  const uint8_t* pixels(int32_t* width, int32_t* height) const {
    return api_.pixels(handle_.get(), width, height);
  }
  void finish() const { sdk::call(api_.finish, handle_.get()); }

 private:
  const Task& task_;
  TandemViewerApi api_;
  Handle<TandemView> handle_{nullptr, nullptr};
};

}  // namespace tandem
