// The C ABI over the window and the video.
#include <string_view>

#include "errors.hpp"
#include "tandem/sdk/settings.hpp"
#include "view.hpp"

namespace tandem::viewer {
namespace {

std::unique_ptr<TandemView> open_view(const TandemViewArgs& args) {
  const sdk::Settings settings(args.settings);
  const auto pixels = [&](const char* key, int fallback) {
    const int count = settings.integer(key, fallback, {16, 8192});
    if (count % 2 != 0) settings.reject(key, "must be even");
    return count;
  };
  const Size size{pixels("width", 640), pixels("height", 480)};
  if (args.video == nullptr && args.offscreen == 0) return open_window(args, size);
#ifdef TANDEM_HAS_VIDEO
  return open_video(args, size);
#else
  throw sdk::Error(TANDEM_UNSUPPORTED,
                   "this viewer was built without EGL, so it draws only in a window");
#endif
}

const TandemViewerApi kApi{
    sizeof(kApi),
    [](const TandemViewArgs* args, TandemView** view, TandemError* error) {
      return mujoco::guard(error, [&] { *view = open_view(sdk::upgrade(args)).release(); });
    },
    [](TandemView* view) { delete view; },
    [](TandemView* view, const TandemScene* scene, TandemKeys* keys, TandemError* error) {
      return mujoco::guard(error, [&] { *keys = view->show(sdk::upgrade(scene)); });
    },
    [](TandemView* view, TandemError* error) {
      return mujoco::guard(error, [&] { view->finish(); });
    },
    [](const TandemView* view, int32_t* width, int32_t* height) {
      return view->pixels(width, height);
    },
    nullptr,
    nullptr};

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* kind, const char* /*name*/) -> const void* {
                             return std::string_view(kind) == "viewer" ? &kApi : nullptr;
                           }};

}  // namespace
}  // namespace tandem::viewer

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  return tandem::mujoco::start(*host, error) ? &tandem::viewer::kPlugin : nullptr;
}
