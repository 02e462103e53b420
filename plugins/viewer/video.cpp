// A video file or an image: EGL draws with no display, and ffmpeg encodes.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <unistd.h>

#include <filesystem>

#include "renderer.hpp"
#include "tandem/sdk/error.hpp"
#include "tandem/sdk/process.hpp"

namespace tandem::viewer {
namespace {

// An OpenGL context with no display, on the first device that works. Mesa lists its software
// renderer after the GPUs.
class HeadlessContext {
 public:
  HeadlessContext() {
    const auto list_devices =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    if (list_devices != nullptr) list_devices(devices.size(), devices.data(), &count);
    for (EGLint i = 0; i < count; ++i) {
      if (open(eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr))) return;
    }
    throw sdk::Error(TANDEM_UNSUPPORTED,
                     "EGL has no device that can draw; install a GPU driver, or Mesa (on Debian, "
                     "libegl-mesa0 and libgl1-mesa-dri)");
  }
  HeadlessContext(const HeadlessContext&) = delete;
  HeadlessContext& operator=(const HeadlessContext&) = delete;
  ~HeadlessContext() {
    release();
    eglDestroyContext(display_, context_);
  }

  // Between calls it is current on no thread, so that any thread, and any other context, may draw.
  bool make_current() const {
    return eglBindAPI(EGL_OPENGL_API) == EGL_TRUE &&
           eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_TRUE;
  }
  void release() const { eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }

 private:
  bool open(EGLDisplay display) {
    const std::array<EGLint, 5> config_attributes{EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
                                                  EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint configs = 0;
    if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE ||
        eglChooseConfig(display, config_attributes.data(), &config, 1, &configs) == EGL_FALSE ||
        configs == 0 || eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) {
      return false;
    }
    display_ = display;
    context_ = eglCreateContext(display, config, EGL_NO_CONTEXT, nullptr);
    return context_ != EGL_NO_CONTEXT && make_current();
  }

  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLContext context_ = EGL_NO_CONTEXT;
};

// Writes to a temporary file and renames it, so that a failure leaves an existing video intact.
class Encoder {
 public:
  Encoder(std::filesystem::path video, Size size, double rate) : video_(std::move(video)) {
    partial_ = video_.parent_path() / (".partial-" + video_.filename().string());
    if (::access(video_.parent_path().c_str(), W_OK) != 0) {
      throw sdk::Error(TANDEM_BAD_INPUT,
                       video_.string() + ": its folder is missing or read-only; choose another");
    }
    std::vector<std::string> arguments{
        "ffmpeg",
        "-loglevel",
        "error",
        "-y",
        "-f",
        "rawvideo",
        "-pixel_format",
        "rgb24",
        "-video_size",
        std::to_string(size.width) + "x" + std::to_string(size.height),
        "-framerate",
        std::to_string(rate),
        "-i",
        "-",
        "-vf",
        "vflip",
        "-pix_fmt",
        "yuv420p",
        "file:" + partial_.string()};
    if (!ffmpeg_.emplace(arguments, sdk::Process::Pipe::kInput).has_started()) {
      throw sdk::Error(TANDEM_UNSUPPORTED, "a video needs ffmpeg; install it");
    }
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() {
    ffmpeg_.reset();
    std::error_code ignored;
    std::filesystem::remove(partial_, ignored);
  }

  void write(const std::vector<unsigned char>& pixels) {
    if (!ffmpeg_->write(pixels.data(), pixels.size())) fail();
  }

  void finish() {
    if (!ffmpeg_->wait()) fail();
    std::filesystem::rename(partial_, video_);
  }

 private:
  [[noreturn]] void fail() const {
    throw sdk::Error(TANDEM_BAD_INPUT,
                     video_.string() + ": ffmpeg could not write it; name an .mp4");
  }

  std::filesystem::path video_, partial_;
  std::optional<sdk::Process> ffmpeg_;
};

class Video : public TandemView {
 public:
  Video(const TandemViewArgs& args, Size size)
      : size_(size),
        renderer_(args, size, mjFB_OFFSCREEN),
        pixels_(size_t{3} * size.width * size.height) {
    if (args.video != nullptr) encoder_.emplace(args.video, size, args.frames_per_second);
    context_.release();
  }
  ~Video() override { context_.make_current(); }

  TandemKeys show(const TandemScene& scene) override {
    context_.make_current();
    renderer_.draw(scene, size_);
    renderer_.read_pixels(size_, pixels_.data());
    context_.release();
    if (encoder_) encoder_->write(pixels_);
    return "";
  }

  void finish() override {
    if (encoder_) encoder_->finish();
  }

  const uint8_t* pixels(int32_t* width, int32_t* height) const override {
    *width = size_.width;
    *height = size_.height;
    return pixels_.data();
  }

 private:
  Size size_;
  HeadlessContext context_;
  Renderer renderer_;
  std::optional<Encoder> encoder_;
  std::vector<unsigned char> pixels_;
};

}  // namespace

std::unique_ptr<TandemView> open_video(const TandemViewArgs& args, Size size) {
  return std::make_unique<Video>(args, size);
}

}  // namespace tandem::viewer
