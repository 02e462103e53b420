// A viewer plugin's window, page, video or offscreen image of a task's environments.
#pragma once

#include "env/vector_env.hpp"

namespace tandem {

class View {
 public:
  enum class Target { kWindow, kWeb, kVideo, kPixels };

  // It shows `count` environments at once.
  View(const Catalog& catalog, const Section& settings, const Task& task, Target target,
       const std::string& video = "", int count = 1);
  View(const Provider& provider, const Section& settings, const Task& task, Target target,
       const std::string& video = "", int count = 1);

  // Shows `count` environments from `first` on.
  TandemKeys show(const VectorEnv& envs, int first, const std::string& caption) const;
  // Applies the commands and the push that the viewer's own controls ask for. False if it has none.
  // `envs` must have `pushable_layout`.
  bool steer(VectorEnv& envs) const;
  // Empty unless it serves a page.
  std::string address() const { return api_.address != nullptr ? api_.address(handle_.get()) : ""; }
  // The last frame of kPixels: RGB, from the bottom row up.
  const uint8_t* pixels(int32_t* width, int32_t* height) const {
    return api_.pixels(handle_.get(), width, height);
  }
  void finish() const { sdk::call(api_.finish, handle_.get()); }

 private:
  const Task& task_;
  int count_;
  TandemViewerApi api_;
  Handle<TandemView> handle_{nullptr, nullptr};
};

// The task's, in which the base's velocity may be changed between steps if the engine allows that.
BatchLayout pushable_layout(const Task& task);

}  // namespace tandem
