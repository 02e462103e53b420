// The term "python": a function of the user's, over NumPy views of a range of environments.
#include <pybind11/stl.h>

#include "adapter.hpp"
#include "formula/formula.hpp"

namespace tandem::python {
namespace {

// A function's parameter, from the setting of that name. Its default gives its type.
py::object read_parameter(const sdk::Setup& setup, const std::string& name,
                          const py::object& fallback) {
  const char* key = name.c_str();
  const std::string_view kind = setup.kind();
  sdk::Texts taken = kind == "observation" ? sdk::Texts{"scale", "noise",         "history",
                                                        "clip",  "delay_seconds", "mirror"}
                     : kind == "reward"    ? sdk::Texts{"weight", "at_end"}
                                           : sdk::Texts{"time_limit", "in_training"};
  taken.insert(taken.end(), {"term", "python", "expr", "joints", "entity"});
  if (std::count(taken.begin(), taken.end(), name) != 0) {
    setup.reject("python",
                 "its parameter \"" + name + "\" is a setting of the entry itself; rename it");
  }
  if (fallback.is_none()) return py::cast(setup.number(key, sdk::kRequired));
  if (py::isinstance<py::bool_>(fallback)) return py::cast(setup.flag(key, fallback.cast<bool>()));
  if (py::isinstance<py::str>(fallback))
    return py::cast(setup.text(key, fallback.cast<std::string>()));
  if (py::isinstance<py::list>(fallback))
    return py::cast(setup.numbers(key, fallback.cast<sdk::Numbers>()));
  return py::cast(setup.number(key, fallback.cast<double>()));
}

// Calls the function once on made-up rows, which shows its width and the formulas that it reads.
py::object make_function(const sdk::Setup& setup, const std::string& name) {
  // An error of the host's names the file and field, so it passes through Python as it is.
  std::exception_ptr refusal;
  const auto keep_refusal = [&](auto work) {
    try {
      return work();
    } catch (const sdk::Error&) {
      refusal = std::current_exception();
      throw;
    }
  };
  const py::cpp_function read([&](const std::string& key, const py::object& fallback) {
    return keep_refusal([&] { return read_parameter(setup, key, fallback); });
  });
  const py::cpp_function width_of([&](const std::string& text) {
    return keep_refusal([&] { return formula::make_term(setup, "python", text).width; });
  });
  const TandemModelInfo& model = setup.model();
  try {
    py::object function;
    with_gil([&] {
      function = adapter("terms").attr("Function")(
          py::bytes(setup.user_code()), name, read, width_of,
          std::vector(model.home_qpos, model.home_qpos + model.nq), model.nv, setup.action_width());
    });
    return function;
  } catch (const sdk::Error& error) {
    if (refusal) std::rethrow_exception(refusal);
    setup.reject("python", error.what());
  }
}

}  // namespace

// The state holds that of the formulas, and then the function's own.
sdk::Term python_term(const sdk::Setup& setup) {
  const std::string name = setup.text("python", sdk::kRequired);
  if (setup.user_code() == nullptr) {
    setup.reject("python", "no file names code that runs; give the file of the function \"" + name +
                               "\" with --terms FILE.py, or with terms= in Python");
  }
  start_interpreter();
  std::shared_ptr<py::object> function;
  std::string formulas;
  int width = 0;
  int own_state = 0;
  with_gil([&] {
    function = share(make_function(setup, name));
    formulas = function->attr("formulas").cast<std::string>();
    const auto arguments = function->attr("described_arguments").cast<std::string>();
    if (!arguments.empty()) setup.publish("arguments", arguments);
    width = function->attr("width").cast<int>();
    own_state = function->attr("state_width").cast<int>();
  });
  if (setup.kind() != "observation" && width != 1) {
    setup.reject("python", name + " gives " + std::to_string(width) +
                               " values for each environment; give one, as with sum(axis=1)");
  }
  setup.publish("python", name);
  const sdk::Term inputs = formula::make_term(setup, "python", formulas, {}, own_state);
  const int state_width = inputs.state_width;

  const auto run = [=](const TandemTermCall& call) {
    const TandemRange range = call.range;
    thread_local std::vector<float> values;
    values.resize(
        std::max(values.size(), static_cast<size_t>(range.first + range.count) * inputs.width));
    TandemTermCall gather = call;
    gather.output = values.data();
    gather.output_stride = inputs.width;
    inputs.run(gather);
    with_gil([&] {
      const TandemPhysicsArrays& physics = *call.physics;
      const py::object result = (*function)(rows_of(values.data(), range, inputs.width),
                                            rows_of(physics.qpos.data, range, physics.qpos.width),
                                            rows_of(physics.qvel.data, range, physics.qvel.width),
                                            rows_of(call.action, range, call.action_width),
                                            rows_of(call.episode_step, range, 1),
                                            rows_of(call.state, range, state_width));
      const auto* rows = static_cast<const float*>(py::buffer(result).request().ptr);
      for (int i = 0; i < range.count; ++i, rows += width) {
        std::copy_n(rows, width, sdk::Env(call, range.first + i).output());
      }
    });
  };
  const auto clear = sdk::for_each_env(
      [=](const sdk::Env& env) { std::fill_n(env.state(state_width), state_width, 0); });
  return {.width = width,
          .state_width = state_width,
          .run = run,
          .reset =
              [=](const TandemTermCall& call) {
                clear(call);
                if (inputs.reset) inputs.reset(call);
              },
          .flags = TANDEM_TERM_COSTLY_CALLS};
}

}  // namespace tandem::python
