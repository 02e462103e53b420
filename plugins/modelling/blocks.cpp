// The scene "blocks": tiles of boxes, whose edges are vertical, in place of the model's floor.
#include <algorithm>
#include <cmath>

#include "tandem/sdk/random.hpp"
#include "tandem/sdk/settings.hpp"
#include "tiles.hpp"
#include "writers.hpp"

namespace tandem::modelling {
namespace {

// It reaches from its top down to the bottom of the scene.
struct Block {
  double x, y, half_x, half_y, top;
};

class BlockGenerator {
 public:
  explicit BlockGenerator(const sdk::Settings& settings)
      : rows(settings.integer("rows", 6, {1, 100})),
        kinds(settings.texts("columns", sdk::Texts{"stairs_up", "stairs_down", "gaps", "boxes"})),
        size(settings.number("tile_size", 8, {4, 100})),
        step_(settings.interval("step_height", sdk::Numbers{0.04, 0.15}, {0, 1})),
        tread_(settings.interval("tread", sdk::Numbers{0.3, 0.45}, {0.1, 10})),
        gap_(settings.interval("gap_width", sdk::Numbers{0.05, 0.25}, {0.001, 2})),
        box_(settings.interval("box_height", sdk::Numbers{0.03, 0.12}, {0.001, 2})) {
    const sdk::Texts known{"flat", "stairs_up", "stairs_down", "gaps", "boxes"};
    const auto is_known = [&](const std::string& kind) {
      return std::count(known.begin(), known.end(), kind) != 0;
    };
    if (kinds.empty() || !std::all_of(kinds.begin(), kinds.end(), is_known)) {
      settings.reject("columns",
                      "list one or more of flat, stairs_up, stairs_down, gaps and boxes");
    }
    const int seed = settings.integer("seed", 42, sdk::kNotNegative);
    const auto columns = static_cast<int>(kinds.size());
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        sdk::Random random(seed, row, column);
        x_ = (row + 0.5 - rows / 2.0) * size;
        y_ = (column + 0.5 - columns / 2.0) * size;
        add_tile(kinds[column], (row + random.uniform()) / rows, random);
        if (blocks.size() <= kMaxBlocks) continue;
        settings.reject(
            "rows",
            "the scene would have over the limit of 4,000 boxes; use fewer or smaller tiles");
      }
    }
    x_ = y_ = 0;
    const double border = settings.number("border", 6, {0, 100});
    if (border > 0) add_ring(rows * size / 2, columns * size / 2, border, 0);
  }

  const int rows;
  const sdk::Texts kinds;
  const double size;
  std::vector<Block> blocks;

 private:
  static constexpr size_t kMaxBlocks = 4000;
  // Half the width of the level square on which a robot starts, and the width of a tile's rim.
  static constexpr double kPlatform = 1, kRim = 0.8;

  void add(double x, double y, double half_x, double half_y, double top) {
    blocks.push_back({x_ + x, y_ + y, half_x, half_y, top});
  }
  // Four blocks around a rectangle of these half sizes.
  void add_ring(double half_x, double half_y, double width, double top) {
    for (const double sign : {-1.0, 1.0}) {
      add(sign * (half_x + width / 2), 0, width / 2, half_y + width, top);
      add(0, sign * (half_y + width / 2), half_x, width / 2, top);
    }
  }

  // Stairs and gaps are square rings about the tile's middle, and its rim is at height 0.
  void add_tile(const std::string& kind, double difficulty, sdk::Random& random) {
    const auto scaled = [&](sdk::Bounds range) {
      return std::lerp(range.low, range.high, difficulty);
    };
    const double last = size / 2 - kRim;
    if (kind.starts_with("stairs")) {
      const double tread = random.uniform(tread_.low, tread_.high);
      const int steps = 1 + static_cast<int>((last - kPlatform) / tread);
      const double rise = (kind == "stairs_up" ? 1 : -1) * scaled(step_);
      add(0, 0, kPlatform, kPlatform, -steps * rise);
      for (int step = 1; step <= steps; ++step) {
        const double inner = kPlatform + (step - 1) * tread;
        add_ring(inner, inner, step < steps ? tread : size / 2 - inner, (step - steps) * rise);
      }
    } else if (kind == "gaps") {
      const double gap = scaled(gap_);
      double edge = std::min(kPlatform + random.uniform(0, 0.2), size / 2 - gap - 0.1);
      add(0, 0, edge, edge, 0);
      while (edge < size / 2) {
        const double inner = edge + gap;
        const double outer = inner + random.uniform(0.55, 0.9);
        edge = outer + gap > last ? size / 2 : outer;
        add_ring(inner, inner, edge - inner, 0);
      }
    } else {
      add(0, 0, size / 2, size / 2, 0);
      for (int i = 0; kind == "boxes" && i < static_cast<int>(size * size / 2); ++i) {
        const double half_x = random.uniform(0.15, 0.5);
        const double half_y = random.uniform(0.15, 0.5);
        const double x = random.uniform(-last, last);
        const double y = random.uniform(-last, last);
        const double top = scaled(box_) * random.uniform(0.5, 1);
        if (std::max(std::abs(x) - half_x, std::abs(y) - half_y) > kPlatform)
          add(x, y, half_x, half_y, top);
      }
    }
  }

  sdk::Bounds step_, tread_, gap_, box_;
  double x_ = 0, y_ = 0;  // of the tile that is being made
};

void add_box(mjsBody* world, const mjsGeom& floor, const Block& block, double bottom,
             size_t index) {
  mjsGeom& box = *mjs_addGeom(world, nullptr);
  mjs_setName(box.element, ("block_" + std::to_string(index)).c_str());
  box.type = mjGEOM_BOX;
  std::copy_n(std::array{block.x, block.y, (block.top + bottom) / 2}.begin(), 3, box.pos);
  std::copy_n(std::array{block.half_x, block.half_y, (block.top - bottom) / 2}.begin(), 3,
              box.size);
  const auto shade = static_cast<float>(0.45 + 0.08 * std::sin(40 * block.top));
  std::copy_n(std::array{shade, shade + 0.03F, shade + 0.02F, 1.0F}.begin(), 4, box.rgba);
  box.contype = floor.contype;
  box.conaffinity = floor.conaffinity;
  box.condim = floor.condim;
  box.priority = floor.priority;
  std::copy_n(floor.friction, 3, box.friction);
  std::copy_n(floor.solref, mjNREF, box.solref);
  std::copy_n(floor.solimp, mjNIMP, box.solimp);
}

}  // namespace

void write_blocks(const TandemWriteArgs& args) {
  constexpr double kPitDepth = 0.5;
  constexpr size_t kBlocksPerNumeric = 100;  // MJCF allows 500 numbers
  const sdk::Settings settings(args.settings);
  BlockGenerator generator(settings);
  const mujoco::Spec spec(args.model);
  mjsGeom& floor = *find_or_add_floor(spec);
  const std::string old_name = mjs_getString(mjs_getName(floor.element));
  for (mjsElement* element : spec.all(mjOBJ_PAIR)) {
    for (mjString* name : {mjs_asPair(element)->geomname1, mjs_asPair(element)->geomname2}) {
      if (mjs_getString(name) != old_name) continue;
      settings.reject("plugin", "a <pair> of the model names \"" + old_name +
                                    "\", and would not hold for the boxes; use contype instead");
    }
  }
  // Sensors may refer to the floor by its old name.
  for (mjsElement* sensor : spec.all(mjOBJ_SENSOR)) mjs_delete(spec.get(), sensor);
  const double level = floor.pos[2];
  double bottom = level - kPitDepth;
  for (Block& block : generator.blocks) bottom = std::min(bottom, (block.top += level) - kPitDepth);
  floor.type = mjGEOM_PLANE;
  floor.pos[2] = bottom;
  std::copy_n(std::array{0.0, 0.0, 1.0}.begin(), 3, floor.size);
  mjs_setName(floor.element, "pit");

  std::vector<double> numbers;
  for (size_t i = 0; i < generator.blocks.size(); ++i) {
    const Block& block = generator.blocks[i];
    add_box(mjs_findBody(spec.get(), "world"), floor, block, bottom, i);
    numbers.insert(numbers.end(), {block.x, block.y, block.half_x, block.half_y, block.top});
    if ((i + 1) % kBlocksPerNumeric != 0 && i + 1 < generator.blocks.size()) continue;
    add_numeric(spec, "terrain_blocks_" + std::to_string(i / kBlocksPerNumeric), numbers);
    numbers.clear();
  }
  state_tiles(spec, generator.rows, generator.kinds.size(), generator.size, level);
  spec.get()->option.disableflags &= ~mjDSBL_MIDPHASE;
  spec.save(args.output);
}

}  // namespace tandem::modelling
