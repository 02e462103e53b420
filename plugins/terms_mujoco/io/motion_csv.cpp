// A recorded motion in a CSV file: a frame or time column if any, the base, and the joints.
#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>
#include <optional>
#include <regex>

#include "csv_table.hpp"
#include "motion_file.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

// The factor to metres, radians or seconds.
std::optional<double> unit_factor(const std::string& cell) {
  static const std::map<std::string, double> kUnits{
      {"m", 1},       {"cm", 0.01},     {"mm", 0.001},       {"rad", 1},     {"radian", 1},
      {"radians", 1}, {"deg", kDegree}, {"degree", kDegree}, {"°", kDegree}, {"degrees", kDegree},
      {"s", 1},       {"sec", 1},       {"seconds", 1},      {"ms", 0.001}};
  const auto found = kUnits.find(normalised_name(cell));
  return found != kUnits.end() ? std::optional(found->second) : std::nullopt;
}

// The name and the unit of each column. A name is empty where there is none.
struct Header {
  Header(const std::string& path, const CsvTable& table, const RecordedRobot& robot)
      : names(table.rows[0].size()), units(names.size()) {
    ptrdiff_t max_joints = 0;
    for (Cells cells : table.headers) {
      const size_t given = cells.size();
      cells.resize(names.size());
      const auto is_unit = [](const std::string& cell) { return unit_factor(cell).has_value(); };
      if (2 * std::count_if(cells.begin(), cells.end(), is_unit) > std::ssize(cells)) {
        std::transform(cells.begin(), cells.end(), units.begin(), unit_factor);
        continue;
      }
      extract_units(cells, robot);
      const auto matches = find_joints(robot, cells);
      const auto joints = std::count_if(matches.begin(), matches.end(),
                                        [](const auto& found) { return !found.empty(); });
      if (given != names.size() && joints > 0) {
        throw bad_file(path, "the header has " + std::to_string(given) +
                                 " names, and a frame has " + std::to_string(names.size()) +
                                 " columns; name each column");
      }
      if (given != names.size() || joints < max_joints) continue;
      max_joints = joints;
      names = cells;
    }
  }

  // As in "knee [deg]", "knee (deg)" or "knee_deg".
  void extract_units(Cells& cells, const RecordedRobot& robot) {
    constexpr size_t kMaxNameLength = 256;
    static const std::regex kWithUnit(R"((.*[^ ]) *[\[(_] *([^\[(_\])]+)[\])]?)");
    for (size_t i = 0; i < cells.size(); ++i) {
      std::smatch parts;
      if (cells[i].size() > kMaxNameLength || !std::regex_match(cells[i], parts, kWithUnit))
        continue;
      if (!unit_factor(parts[2]) ||
          std::count(robot.joints.begin(), robot.joints.end(), cells[i]) > 0)
        continue;
      units[i] = unit_factor(parts[2]);
      cells[i] = parts[1].str();
    }
  }

  bool is_named(size_t column, std::initializer_list<std::string_view> choices) const {
    return std::count(choices.begin(), choices.end(), normalised_name(names[column])) > 0;
  }

  Cells names;
  std::vector<std::optional<double>> units;
};

// The columns before the base's.
struct IndexColumns {
  IndexColumns(const CsvTable& table, const Header& header, size_t joints) {
    const auto& rows = table.rows;
    const size_t width = rows[0].size();
    for (; count + kBaseColumns < width; ++count) {
      if (header.is_named(count, {"time", "t", "timestamp", "seconds"})) {
        time = count;
      } else if (header.is_named(count,
                                 {"frame", "frames", "frameid", "frameindex", "index", "step"})) {
        frame = count;
      } else {
        break;
      }
    }
    if (count > 0 || rows.size() < 2 || header.is_named(0, {"x"})) return;
    // A column that counts up by one is a frame index, which pandas writes with no name.
    if (rows[0][0] == std::round(rows[0][0]) && rows[1][0] == rows[0][0] + 1) {
      frame = count++;
    } else if (width == 1 + kBaseColumns + joints && header.names[0].empty() &&
               rows[1][0] > rows[0][0]) {
      time = count++;
    }
  }

  size_t count = 0;
  std::optional<size_t> frame, time;
};

void check_frame_numbers(const std::string& path, const CsvTable& table, size_t column) {
  for (size_t i = 1; i < table.rows.size(); ++i) {
    if (table.rows[i][column] == table.rows[i - 1][column] + 1) continue;
    throw bad_file(path, "Frame: jumps to " + std::to_string(std::lround(table.rows[i][column])) +
                             "; the frames must be consecutive");
  }
}

double rate_from_times(const std::string& path, const CsvTable& table, size_t column, double unit) {
  const auto& rows = table.rows;
  const auto intervals = static_cast<double>(rows.size() - 1);
  const double step = (rows.back()[column] - rows[0][column]) / intervals;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (std::abs(rows[i][column] - rows[i - 1][column] - step) < step / 4) continue;
    throw bad_file(path, "the time column is uneven at frame " + std::to_string(i + 1) +
                             "; resample the clip to a steady rate");
  }
  const double rate = 1 / (step * unit);
  if (!(rate >= 1 && rate <= 1e4)) {
    throw bad_file(path, "the time column gives " + std::to_string(rate) +
                             " frames a second; write it in seconds, or name its unit");
  }
  // Timestamps are rounded, so snap to an integer rate within 0.2%.
  return std::abs(rate - std::round(rate)) < 0.002 * rate ? std::round(rate) : rate;
}

// The columns of x, y, z and the quaternion's w, x, y, z, if the seven names from `first` identify
// them.
std::optional<std::array<size_t, kBaseColumns>> find_base(const Header& header, size_t first) {
  static const std::regex kRotation("quat|rot|ori|q[wxyz]$");
  std::array<std::optional<size_t>, kBaseColumns> found;
  for (size_t column = first; column < first + kBaseColumns; ++column) {
    const std::string name = normalised_name(header.names[column]).substr(0, 256);
    const size_t axis =
        name.empty() ? std::string::npos : std::string_view("wxyz").find(name.back());
    if (axis == std::string::npos) return std::nullopt;
    const bool is_rotation = axis == 0 || std::regex_search(name, kRotation) || found[axis - 1];
    found[is_rotation ? 3 + axis : axis - 1] = column;
  }
  std::array<size_t, kBaseColumns> columns{};
  for (size_t i = 0; i < kBaseColumns; ++i) {
    if (!found[i]) return std::nullopt;
    columns[i] = found[i].value_or(0);
  }
  return columns;
}

// Extrinsic xyz Euler angles: R = Rz Ry Rx.
Quaternion from_euler(const Vector& angles) {
  Quaternion orientation{1, 0, 0, 0};
  for (int axis = 0; axis < 3; ++axis) {
    Quaternion rotation{std::cos(angles[axis] / 2)};
    rotation[1 + axis] = std::sin(angles[axis] / 2);
    orientation = quat_mul(rotation.data(), orientation.data());
  }
  return orientation;
}

bool has_euler_angles(const CsvTable& table, const Header& header, const IndexColumns& index,
                      const RecordedRobot& robot) {
  if (index.count == 0) return false;
  if (find_base(header, index.count)) return false;
  const size_t last = index.count + kBaseColumns - 1;
  for (const auto& columns : find_joints(robot, header.names)) {
    if (!columns.empty() && columns.front() == last) return true;
  }
  const std::vector<double>& row = table.rows[0];
  const double length =
      std::hypot(std::hypot(row[last - 3], row[last - 2]), row[last - 1], row[last]);
  return row.size() == last + robot.joints.size() || std::abs(length - 1) > 0.05;
}

}  // namespace

Recording read_csv_motion(const std::string& path, std::string text, const RecordedRobot& robot) {
  const CsvTable table = parse_csv(path, std::move(text));
  const Header header(path, table, robot);
  const IndexColumns index(table, header, robot.joints.size());
  const bool is_euler = has_euler_angles(table, header, index, robot);
  const size_t first = index.count;
  const size_t first_joint = first + kBaseColumns - (is_euler ? 1 : 0);

  // Unless the header says otherwise, Euler angles come with BONES-SEED's units and rate.
  Recording recording{is_euler ? 120.0 : 30.0};
  const std::vector<size_t> joints =
      joint_columns(path, robot, header.names, first_joint, recording);
  if (*std::min_element(joints.begin(), joints.end()) < first_joint) {
    throw bad_file(path, "the base needs the first 7 columns, before any joint");
  }
  if (index.frame) check_frame_numbers(path, table, *index.frame);
  if (index.time && table.rows.size() > 1) {
    recording.frames_per_second =
        rate_from_times(path, table, *index.time, header.units[*index.time].value_or(1));
  }
  const auto named = is_euler ? std::nullopt : find_base(header, first);
  const auto base = named.value_or(
      std::array{first, first + 1, first + 2, first + 6, first + 3, first + 4, first + 5});
  recording.has_quaternion_order = is_euler || named;
  recording.has_joint_units = is_euler || header.units[joints[0]];

  for (const std::vector<double>& row : table.rows) {
    const auto length = [&](size_t i) {
      return row[i] * header.units[i].value_or(is_euler ? 0.01 : 1);
    };
    const auto angle = [&](size_t i) {
      return row[i] * header.units[i].value_or(is_euler ? kDegree : 1);
    };
    std::vector<double> pose{length(base[0]), length(base[1]), length(base[2])};
    const Quaternion rotation =
        is_euler ? from_euler({angle(first + 3), angle(first + 4), angle(first + 5)})
                 : Quaternion{row[base[3]], row[base[4]], row[base[5]], row[base[6]]};
    pose.insert(pose.end(), rotation.begin(), rotation.end());
    for (const size_t column : joints) pose.push_back(angle(column));
    recording.poses.push_back(std::move(pose));
  }
  return recording;
}

}  // namespace tandem::tasks
