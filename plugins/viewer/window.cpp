// A window, with keys and a camera that the mouse moves.
#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include "renderer.hpp"
#include "tandem/sdk/error.hpp"

namespace tandem::viewer {
namespace {

GLFWwindow* create_window(Size size) {
  GLFWwindow* window = glfwInit() == GLFW_TRUE
                           ? glfwCreateWindow(size.width, size.height, "Tandem", nullptr, nullptr)
                           : nullptr;
  if (window == nullptr) {
    const char* reason = nullptr;
    glfwGetError(&reason);
    throw sdk::Error(TANDEM_UNSUPPORTED, std::string("cannot open a window: ") +
                                             (reason != nullptr ? reason : "") +
                                             "; with no display, use --video FILE.mp4");
  }
  glfwMakeContextCurrent(window);
  glfwSwapInterval(0);
  return window;
}

class Window : public TandemView {
 public:
  Window(const TandemViewArgs& args, Size size)
      : window_(create_window(size), glfwDestroyWindow), renderer_(args, size, mjFB_WINDOW) {
    glfwSetWindowUserPointer(window_.get(), this);
    glfwSetKeyCallback(window_.get(), [](GLFWwindow* window, int key, int, int action, int) {
      if (action != GLFW_RELEASE) from_handle(window).press(key);
    });
    glfwSetScrollCallback(window_.get(), [](GLFWwindow* window, double, double up) {
      from_handle(window).renderer_.move_camera(mjMOUSE_ZOOM, 0, up / 20);
    });
  }

  TandemKeys show(const TandemScene& scene) override {
    GLFWwindow* window = window_.get();
    Size size{};
    glfwGetFramebufferSize(window, &size.width, &size.height);
    renderer_.draw(scene, size);
    glfwSwapBuffers(window);
    keys_.clear();
    glfwPollEvents();

    const auto [old_x, old_y] = cursor_;
    glfwGetCursorPos(window, &cursor_[0], &cursor_[1]);
    if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS && size.height > 0) {
      renderer_.move_camera(mjMOUSE_ROTATE_V, (cursor_[0] - old_x) / size.height,
                            (cursor_[1] - old_y) / size.height);
    }
    return glfwWindowShouldClose(window) == GLFW_TRUE ? nullptr : keys_.c_str();
  }

 private:
  static Window& from_handle(GLFWwindow* window) {
    return *static_cast<Window*>(glfwGetWindowUserPointer(window));
  }

  void press(int key) {
    if (key == GLFW_KEY_ESCAPE) glfwSetWindowShouldClose(window_.get(), GLFW_TRUE);
    if (key == GLFW_KEY_SPACE) keys_ += ' ';
    if (key >= GLFW_KEY_A && key <= GLFW_KEY_Z) keys_ += static_cast<char>('a' + key - GLFW_KEY_A);
    if (key >= GLFW_KEY_RIGHT && key <= GLFW_KEY_UP) keys_ += "dasw"[key - GLFW_KEY_RIGHT];
  }

  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  Renderer renderer_;
  std::string keys_;
  std::array<double, 2> cursor_{};
};

}  // namespace

std::unique_ptr<TandemView> open_window(const TandemViewArgs& args, Size size) {
  return std::make_unique<Window>(args, size);
}

}  // namespace tandem::viewer
