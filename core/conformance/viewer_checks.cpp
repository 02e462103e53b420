#include "conformance/check.hpp"
#include "conformance/example_task.hpp"
#include "conformance/tool_checks.hpp"
#include "experiment/view.hpp"

namespace tandem::conformance {
namespace {

// A viewer may lack a target, and the machine a display.
View open_or_skip(const Provider& provider, const Section& settings, const Task& task,
                  View::Target target, const std::string& video = "") {
  return skip_if_unsupported([&] { return View(provider, settings, task, target, video); });
}

void show(const View& view, ExampleTask& example, const char* caption = "") {
  expect(view.show(example.env, 0, caption) != nullptr, "`show` says that the view is closed");
}

void check_pixels(const Provider& provider, const Section& settings) {
  if (load_viewer(provider).pixels == nullptr) throw not_offered();
  ExampleTask example(provider, provider.offer->example_task);
  const View view = open_or_skip(provider, settings, example.task, View::Target::kPixels);
  const auto draw = [&] {
    show(view, example);
    int32_t width = 0;
    int32_t height = 0;
    const uint8_t* pixels = view.pixels(&width, &height);
    expect(pixels != nullptr && width > 0 && height > 0, "`pixels` gave no image");
    return std::vector(pixels, pixels + ptrdiff_t{3} * width * height);
  };
  const auto first = draw();
  expect(draw() == first, "the same scene gave another image");
  example.step(10);
  expect(draw() != first, "the image stayed the same when the robot moved");
  view.finish();
}

void check_video(const Provider& provider, const Section& settings) {
  ExampleTask example(provider, provider.offer->example_task);
  const TemporaryFolder folder;
  const fs::path video = folder.path() / "video.mp4";
  const View view = open_or_skip(provider, settings, example.task, View::Target::kVideo, video);
  for (int frame = 0; frame < 3; ++frame) {
    show(view, example);
    example.step(1);
  }
  view.finish();
  expect(fs::exists(video) && !fs::is_empty(video), "there is no video after `finish`");
}

void check_live_view(const Provider& provider, const Section& settings) {
  ExampleTask example(provider, provider.offer->example_task);
  const View view = open_or_skip(provider, settings, example.task, View::Target::kWindow);
  for (int frame = 0; frame < 3; ++frame) {
    show(view, example, "a caption");
    view.steer(example.env);
    example.step(1);
  }
  expect(load_viewer(provider).address == nullptr || view.address().starts_with("http"),
         "`address` is no URL");
  expect(example.env.take_stats().diverged == 0, "`steer` made the environment diverge");
  view.finish();
}

}  // namespace

std::vector<ToolCheck> viewer_checks() {
  return {{"drawing offscreen", check_pixels},
          {"writing a video", check_video},
          {"showing live", check_live_view}};
}

}  // namespace tandem::conformance
