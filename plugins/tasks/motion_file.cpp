#include "motion_file.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <numbers>
#include <numeric>
#include <optional>

#include "arrays.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

using Cells = std::vector<std::string>;
constexpr size_t kBaseColumns = 7;

// Where each joint is among the names, in any letter case, and with or without "_dof".
std::vector<std::optional<size_t>> find_joints(const RecordedRobot& robot, const Cells& names) {
  std::vector<std::optional<size_t>> places;
  for (const std::string& joint : robot.joints) {
    const auto found = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
      return boost::iequals(name, joint) || boost::iequals(name, joint + "_dof");
    });
    places.push_back(found == names.end() ? std::nullopt
                                          : std::optional<size_t>(found - names.begin()));
  }
  return places;
}

// By name if any joint is named, or else in order from `first`.
std::vector<size_t> joint_columns(const std::string& path, const RecordedRobot& robot,
                                  const Cells& names, size_t first, size_t width) {
  const auto places = find_joints(robot, names);
  std::vector<size_t> columns(places.size());
  if (std::count(places.begin(), places.end(), std::nullopt) == std::ssize(places)) {
    if (width != first + columns.size()) {
      throw bad_file(path, "has " + std::to_string(width) + " columns; the task's " +
                               std::to_string(columns.size()) + " joints need " +
                               std::to_string(first + columns.size()) + ", or a name for each");
    }
    std::iota(columns.begin(), columns.end(), first);
    return columns;
  }
  for (size_t i = 0; i < places.size(); ++i) {
    if (!places[i]) throw bad_file(path, "names no joint \"" + robot.joints[i] + "\"; add it");
    columns[i] = *places[i];
  }
  return columns;
}

Recording read_npz(const std::string& path, const std::string& bytes, const RecordedRobot& robot) {
  const std::map<std::string, std::string> stored = unzip_npz(bytes, path);
  const auto array = [&](const std::string& key) {
    if (!stored.contains(key)) throw bad_file(path, "has no array \"" + key + "\"; add it");
    return parse_npy(stored.at(key), path + ": " + key);
  };
  const Array rate = array("fps");
  if (rate.numbers.size() != 1 || !(rate.numbers[0] >= 1 && rate.numbers[0] <= 1e4)) {
    throw bad_file(path, "fps: give one number from 1 to 10,000");
  }
  const Array joints = array("joint_pos");
  if (joints.shape.size() != 2 || joints.numbers.empty()) {
    throw bad_file(path, "joint_pos: give numbers of the shape [frames, joints]");
  }
  const size_t frames = joints.shape[0];
  const size_t width = joints.shape[1];
  Cells joint_names = stored.contains("joint_names") ? array("joint_names").texts : Cells{};
  if (joint_names.size() > width) throw bad_file(path, "joint_names: has more than joint_pos");
  // Columns before the joints are the base's.
  joint_names.insert(joint_names.begin(), width - joint_names.size(), "");
  const size_t first = width == robot.joints.size() + kBaseColumns ? kBaseColumns : 0;
  const std::vector<size_t> columns = joint_columns(path, robot, joint_names, first, width);

  Recording recording{rate.numbers[0], std::vector<std::vector<double>>(frames)};
  for (const auto& [key, size] : {std::pair{"body_pos_w", size_t{3}}, {"body_quat_w", 4}}) {
    const Array bodies = array(key);
    if (bodies.shape.size() != 3 || bodies.shape[0] != frames || bodies.shape[2] != size ||
        bodies.numbers.empty()) {
      throw bad_file(path, key + (": give numbers of the shape [frames, bodies, " +
                                  std::to_string(size) + "]"));
    }
    size_t base = 0;
    if (stored.contains("body_names")) {
      const Cells names = array("body_names").texts;
      base = std::find(names.begin(), names.end(), robot.base) - names.begin();
      if (base == names.size()) throw bad_file(path, "body_names: has no \"" + robot.base + "\"");
    } else {
      // MuJoCo's first body is the world, which lies at the origin. Other simulators list none.
      const std::vector<double> places = array("body_pos_w").numbers;
      base = places.size() >= 3 && vector_at(places.data()) == Vector{} ? 1 : 0;
    }
    if (base >= bodies.shape[1]) throw bad_file(path, key + std::string(": lacks the base"));
    for (size_t frame = 0; frame < frames; ++frame) {
      const double* value = &bodies.numbers[(frame * bodies.shape[1] + base) * size];
      recording.poses[frame].insert(recording.poses[frame].end(), value, value + size);
    }
  }
  for (size_t frame = 0; frame < frames; ++frame) {
    for (const size_t column : columns)
      recording.poses[frame].push_back(joints.numbers[frame * width + column]);
  }
  return recording;
}

// Where cells are not separated by commas, a comma is a decimal point.
Cells split_cells(std::string line) {
  boost::trim(line);
  constexpr std::string_view kSeparators = ";\t,";
  const size_t first_present = kSeparators.find_first_of(line);
  const char separator = first_present < kSeparators.size() ? kSeparators[first_present] : ' ';
  Cells cells;
  boost::split(
      cells, line, [&](char letter) { return letter == separator; },
      separator == ' ' ? boost::token_compress_on : boost::token_compress_off);
  for (std::string& cell : cells) {
    boost::trim_if(cell, boost::is_any_of(" \t\""));
    std::replace(cell.begin(), cell.end(), ',', '.');
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> to_number(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double number = 0;
  const auto [end, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (failure != std::errc() || end != cell.data() + cell.size()) return std::nullopt;
  return number;
}

struct Table {
  Cells header;  // the last line of words before the numbers, if it is as wide
  std::vector<std::vector<double>> rows;
};

Table parse_table(const std::string& path, std::string text) {
  if (text.find('\0') != std::string::npos)
    throw bad_file(path, "is neither npz nor UTF-8 text; save it as CSV in UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  Cells lines;
  boost::split(lines, text, boost::is_any_of("\r\n"));
  Table table;
  for (size_t line = 0; line < lines.size(); ++line) {
    const Cells cells = split_cells(boost::trim_left_copy_if(lines[line], boost::is_any_of("#")));
    if (cells.empty()) continue;
    const auto is_number = [](const std::string& cell) { return to_number(cell).has_value(); };
    if (table.rows.empty() && std::count_if(cells.begin(), cells.end(), is_number) <=
                                  std::max<ptrdiff_t>(std::ssize(cells) / 2, kBaseColumns - 1)) {
      if (cells.size() >= table.header.size()) table.header = cells;
      continue;
    }
    const std::string place = path + ": line " + std::to_string(line + 1);
    if (!table.rows.empty() && cells.size() != table.rows[0].size()) {
      throw bad_file(place, "has " + std::to_string(cells.size()) +
                                " columns, and the first frame has " +
                                std::to_string(table.rows[0].size()));
    }
    std::vector<double>& row = table.rows.emplace_back();
    for (const std::string& cell : cells) {
      if (!is_number(cell))
        throw bad_file(place, "column " + std::to_string(row.size() + 1) + " is no number");
      row.push_back(*to_number(cell));
    }
  }
  if (table.rows.empty()) throw bad_file(path, "has no rows of numbers; give one for each frame");
  if (table.header.size() != table.rows[0].size()) table.header.clear();
  return table;
}

// BONES-SEED's rows start with consecutive frame numbers, which no base's x in metres could be.
bool counts_frames(const Table& table) {
  const auto& rows = table.rows;
  if (!table.header.empty()) return boost::iequals(table.header[0], "frame");
  return rows.size() > 1 && rows[0][0] == std::round(rows[0][0]) && rows[1][0] == rows[0][0] + 1;
}

Recording read_csv(const std::string& path, std::string text, const RecordedRobot& robot) {
  constexpr double kDegree = std::numbers::pi / 180;
  const Table table = parse_table(path, std::move(text));
  const std::vector<size_t> columns =
      joint_columns(path, robot, table.header, kBaseColumns, table.rows[0].size());
  if (*std::min_element(columns.begin(), columns.end()) < kBaseColumns) {
    throw bad_file(path, "the base needs the first 7 columns, before any joint");
  }
  const bool is_bones = counts_frames(table);
  Recording recording{is_bones ? 120.0 : 30.0, {}};
  for (const std::vector<double>& row : table.rows) {
    std::vector<double> pose{row[0], row[1], row[2], row[6], row[3], row[4], row[5]};
    if (is_bones) {
      if (row[0] != table.rows[0][0] + static_cast<double>(recording.poses.size())) {
        throw bad_file(path, "Frame: jumps to " + std::to_string(std::lround(row[0])) +
                                 "; the frames must be consecutive");
      }
      Quaternion turned{1, 0, 0, 0};
      for (int axis = 1; axis <= 3; ++axis) {
        Quaternion turn{std::cos(row[3 + axis] * kDegree / 2)};
        turn[axis] = std::sin(row[3 + axis] * kDegree / 2);
        turned = product(turn.data(), turned.data());
        pose[axis - 1] = row[axis] / 100;
      }
      std::copy(turned.begin(), turned.end(), pose.begin() + 3);
    }
    for (const size_t column : columns) pose.push_back(row[column] * (is_bones ? kDegree : 1));
    recording.poses.push_back(std::move(pose));
  }
  return recording;
}

}  // namespace

Recording read_recording(const std::string& path, const RecordedRobot& robot) {
  std::string bytes = read_data_file(path);
  Recording recording = bytes.starts_with("PK\3\4") ? read_npz(path, bytes, robot)
                                                    : read_csv(path, std::move(bytes), robot);
  for (size_t frame = 0; frame < recording.poses.size(); ++frame) {
    std::vector<double>& pose = recording.poses[frame];
    const std::string place = path + ": frame " + std::to_string(frame + 1);
    if (!std::all_of(pose.begin(), pose.end(),
                     [](double value) { return std::abs(value) < 1e6; })) {
      throw bad_file(place, "has a number that is not finite, or is over a million");
    }
    const double length = std::hypot(std::hypot(pose[3], pose[4]), pose[5], pose[6]);
    if (std::abs(length - 1) > 0.05) {
      throw bad_file(place, "the base's quaternion has the length " + std::to_string(length) +
                                "; check the order of the columns");
    }
    for (int i = 3; i < 7; ++i) pose[i] /= length;
  }
  return recording;
}

}  // namespace tandem::tasks
