// The scene "terrain": a height field of tiles in place of the model's floor.
#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <numbers>

#include "spec.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/settings.hpp"
#include "tiles.hpp"
#include "writers.hpp"

namespace tandem::modelling {
namespace {

struct TerrainGenerator {
  explicit TerrainGenerator(const sdk::Settings& settings)
      : seed(settings.integer("seed", 42, sdk::kNotNegative)),
        rows(settings.integer("rows", 6, {1, 100})),
        kinds(settings.texts("columns", sdk::Texts{"stairs_up", "stairs_down", "slope_up",
                                                   "slope_down", "rubble", "waves"})),
        cell(settings.number("cell", 0.2, {0.01, 1})),
        tile_cells(cells(settings.number("tile_size", 8, {4, 100}))),
        border_cells(cells(settings.number("border", 6, {0, 100}))),
        step(settings.interval("step_height", sdk::Numbers{0.025, 0.1}, {0, 1})),
        gradient(settings.interval("gradient", sdk::Numbers{0, 0.3}, {0, 2})),
        rubble(settings.interval("rubble_height", sdk::Numbers{0.02, 0.06}, {0, 1})),
        waves(settings.interval("wave_height", sdk::Numbers{0, 0.12}, {0, 2})) {
    const sdk::Texts known{"flat",       "stairs_up", "stairs_down", "slope_up",
                           "slope_down", "rubble",    "waves"};
    const auto is_known = [&](const std::string& kind) {
      return std::count(known.begin(), known.end(), kind) != 0;
    };
    if (kinds.empty() || !std::all_of(kinds.begin(), kinds.end(), is_known)) {
      settings.reject("columns",
                      "list one or more of flat, stairs_up, stairs_down, slope_up, slope_down, "
                      "rubble and waves");
    }
    if (points(rows) * points(std::ssize(kinds)) > 4'000'000) {
      settings.reject("cell",
                      "the terrain would have over the limit of 4 million points; raise this, or "
                      "use fewer tiles");
    }
  }

  int cells(double length) const { return static_cast<int>(std::lround(length / cell)); }
  ptrdiff_t points(ptrdiff_t tiles) const {
    return tiles * tile_cells + ptrdiff_t{2} * border_cells + 1;
  }

  // The height at grid point (i, j) of a tile. The tile's border is at height 0.
  double height(const std::string& kind, double difficulty, int i, int j,
                sdk::Random& random) const {
    constexpr double kTread = 0.4;
    const auto scaled = [&](sdk::Bounds range) {
      return std::lerp(range.low, range.high, difficulty);
    };
    const double size = cell * tile_cells;
    const double border_distance = cell * std::min({i, j, tile_cells - i, tile_cells - j});
    // The robot starts at the centre, so an "_up" tile is a pit and a "_down" tile is a hill.
    const double sign = kind.ends_with("_up") ? -1 : 1;
    if (kind.starts_with("stairs"))
      return sign * scaled(step) *
             std::ceil(std::min(border_distance, size / 2 - 1.6) / kTread - 1e-6);
    if (kind.starts_with("slope"))
      return sign * scaled(gradient) * std::min(border_distance, size / 2 - 1);
    if (kind == "rubble") return scaled(rubble) * random.uniform();
    if (kind != "waves") return 0;
    const double wavenumber = 8 * std::numbers::pi / tile_cells;
    return scaled(waves) / 2 * (std::sin(wavenumber * i) + std::sin(wavenumber * j));
  }

  // Rows of the field go along y.
  std::vector<float> heights() const {
    const ptrdiff_t width = points(rows);
    std::vector<float> field(width * points(std::ssize(kinds)));
    for (ptrdiff_t row = 0; row < rows; ++row) {
      for (ptrdiff_t column = 0; column < std::ssize(kinds); ++column) {
        sdk::Random random(seed, row, column);
        const double difficulty = (static_cast<double>(row) + random.uniform()) / rows;
        float* corner =
            &field[(border_cells + column * tile_cells) * width + border_cells + row * tile_cells];
        for (int i = 1; i < tile_cells; ++i) {
          for (int j = 1; j < tile_cells; ++j) {
            corner[j * width + i] =
                static_cast<float>(height(kinds[column], difficulty, i, j, random));
          }
        }
      }
    }
    return field;
  }

  int seed, rows;
  sdk::Texts kinds;
  double cell;
  int tile_cells, border_cells;
  sdk::Bounds step, gradient, rubble, waves;
};

}  // namespace

void write_terrain(const TandemWriteArgs& args) {
  const sdk::Settings settings(args.settings);
  const TerrainGenerator generator(settings);
  const std::vector<float> heights = generator.heights();
  const auto [lowest, highest] = std::minmax_element(heights.begin(), heights.end());

  const mujoco::Spec spec(args.model);
  mjsHField* field = mjs_addHField(spec.get());
  mjs_setName(field->element, "terrain");
  const std::array<int32_t, 2> shape{
      static_cast<int32_t>(generator.points(std::ssize(generator.kinds))),
      static_cast<int32_t>(generator.points(generator.rows))};
  field->size[0] = generator.cell * (shape[1] - 1) / 2;
  field->size[1] = generator.cell * (shape[0] - 1) / 2;
  field->size[2] = std::max(*highest - *lowest, 1e-3F);
  field->size[3] = 1;
  // MuJoCo's own format: the rows and columns, then the heights.
  const std::filesystem::path file =
      std::filesystem::path(args.output).replace_extension(".hfield");
  std::ofstream(file, std::ios::binary)
      .write(reinterpret_cast<const char*>(shape.data()), sizeof(shape))
      .write(reinterpret_cast<const char*>(heights.data()),
             std::ssize(heights) * std::streamsize{sizeof(float)});
  mjs_setString(field->file, file.c_str());

  // The floor becomes the terrain, which so keeps its friction and contact pairs.
  mjsGeom* ground = find_or_add_floor(spec);
  const std::string old_name = mjs_getString(mjs_getName(ground->element));
  mjs_setName(ground->element, "terrain");
  for (mjsElement* element : spec.all(mjOBJ_PAIR)) {
    for (mjString* name : {mjs_asPair(element)->geomname1, mjs_asPair(element)->geomname2}) {
      if (mjs_getString(name) == old_name) mjs_setString(name, "terrain");
    }
  }
  // Sensors may refer to the floor by its old name, and no term reads them.
  for (mjsElement* sensor : spec.all(mjOBJ_SENSOR)) mjs_delete(spec.get(), sensor);
  ground->type = mjGEOM_HFIELD;
  mjs_setString(ground->hfieldname, "terrain");
  ground->pos[0] = ground->pos[1] = 0;
  const double floor_height = ground->pos[2];
  ground->pos[2] += *lowest;

  // Stiffen the contacts: a foot whose centre sinks below the surface gets stuck between cells.
  const double max_time_constant = settings.number("contact_seconds", 0.01, sdk::kPositive);
  for (mjsElement* geom : spec.all(mjOBJ_GEOM)) {
    mjtNum& time_constant = mjs_asGeom(geom)->solref[0];
    time_constant = std::min(time_constant, max_time_constant);
  }

  state_tiles(spec, generator.rows, generator.kinds.size(), generator.cell * generator.tile_cells,
              floor_height);
  spec.save(args.output);
}

}  // namespace tandem::modelling
