#include "host/config.hpp"

#include "host/names.hpp"
#include "support/test_env.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

TEST(Json, ReadsFilesAsPeopleSaveThem) {
  const Json clean = parse_json(R"({"a": [1, 2], "b": "x // y"})", "clean");
  EXPECT_EQ(parse_json("\xEF\xBB\xBF// title\r\n\r\n{\"a\": [1, /* two */ 2],\r\n"
                       "\t\"b\": \"x // y\"} // end",
                       "saved"),
            clean);
}

TEST(Json, NamesTheFileAndTheCause) {
  const auto error = [](const std::string& text) {
    return refusal([&] { parse_json(text, "run.json"); });
  };
  EXPECT_THAT(error("{\n\"a\": 1,\n}"), AllOf(HasSubstr("run.json"), HasSubstr("line 3")));
  EXPECT_THAT(error(R"({"a": {"b": 1, "b": 2}})"), HasSubstr("\"b\" appears twice"));
  EXPECT_THAT(error(std::string(100000, '[')), HasSubstr("limit of 32 levels"));
  EXPECT_THAT(error("{\"a\": 1e999}"), HasSubstr("overflow"));
  const TestFolder folder;
  const auto large = folder.write("large.json", std::string(kMaxJsonBytes + 1, ' '));
  EXPECT_THAT(refusal([&] { read_json_object(large); }), HasSubstr("larger than the limit"));
}

TEST(Json, DamagedTextParsesOrIsRefusedAsInput) {
  const std::string whole = R"({"a": [1, {"b": null}], /* c */ "d": "é", "e": {"f": -1.5e3}})";
  sdk::Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = whole;
    text[random.below(std::ssize(text))] = static_cast<char>(random.below(256));
    try {
      const Json parsed = parse_json(text, "text");
      EXPECT_EQ(parse_json(pretty(parsed), "again"), parsed);
    } catch (const sdk::Error& error) {
      EXPECT_EQ(error.status(), TANDEM_BAD_INPUT);
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Names, OneEditIsAtDistanceOne) {
  sdk::Random random(2);
  const std::string word = "abcdefghij";
  for (int trial = 0; trial < 200; ++trial) {
    std::string typo = word;
    const auto place = random.below(9);
    if (trial % 4 == 0) typo.erase(place, 1);
    if (trial % 4 == 1) typo.insert(place, 1, 'z');
    if (trial % 4 == 2) typo[place] = 'z';
    if (trial % 4 == 3) std::swap(typo[place], typo[place + 1]);
    EXPECT_EQ(edit_distance(word, typo), 1) << typo;
    EXPECT_EQ(edit_distance(typo, word), 1) << typo;
  }
  EXPECT_EQ(edit_distance("kitten", "SITTING"), 3);
  EXPECT_THAT(suggest("go2", {"g1", "go2_joystick_flat"}), HasSubstr("mean \"go2_joystick_flat\""));
}

TEST(Config, LaterLayersWinAndErrorsNameTheirOwnLayer) {
  Config config(
      {"first.json", "/", Json::parse(R"({"s": {"a": 1, "b": "x", "c": 3, "gama": 1}})")});
  config.add({"--set", "", Json::parse(R"({"s": {"a": 2.5, "c": null}})")});
  const Section section = config.root().section("s");
  EXPECT_EQ(section.number("a", 0), 2.5);
  EXPECT_EQ(section.number("c", 7), 7);
  EXPECT_EQ(refusal([&] {
              section.integer("a", 0, {0, 9});
            }),
            "--set: s.a: expected an integer from 0 to 9, found 2.5");
  EXPECT_EQ(refusal([&] { section.number("b", 0); }),
            "first.json: s.b: expected a number, found \"x\"");
  EXPECT_EQ(section.text("b", "", {"X", "Y"}), "X");
  EXPECT_THAT(refusal([&] { section.number("gamma", sdk::kRequired); }),
              HasSubstr("first.json: s.gama: unknown key \"gama\"; did you mean \"gamma\"?"));
  section.number("gamma", 0.9);
  EXPECT_THAT(refusal([&] { section.finish(); }), HasSubstr("did you mean \"gamma\"?"));
  EXPECT_EQ(config.resolved().dump(), R"({"s":{"a":2.5,"c":7.0,"b":"X","gamma":0.9}})");
}

TEST(Config, ListsHaveTheirLength) {
  Config config({"f", "/", Json::parse(R"({"one": 2, "two": [3, 1]})")});
  const Section root = config.root();
  EXPECT_EQ(root.numbers("one", sdk::kRequired, 3), (sdk::Numbers{2, 2, 2}));
  EXPECT_THAT(refusal([&] { root.numbers("two", sdk::kRequired, 3); }), HasSubstr("list of 3"));
  EXPECT_THAT(refusal([&] { root.interval("two", sdk::kRequired); }), HasSubstr("reversed"));
}

TEST(RunConfig, FlagsBeatTheManifestWhichBeatsThePreset) {
  const TestFolder folder;
  folder.write("tasks/mine.json", R"({"control_dt": 1, "episode_seconds": 1, "presets":
      {"quick": {"ppo": {"envs": 2, "seed": 2, "threads": 2, "task": {"control_dt": 2}}}}})");
  Request request{folder.write(
      "run.json", R"({"task": "tasks/mine.json", "preset": "Quick", "seed": 3, "threads": 3})")};
  request.assign("threads=4");
  RunConfig config(request);
  EXPECT_EQ(*config.given({"task", "episode_seconds"}), 1);
  EXPECT_EQ(*config.given({"task", "control_dt"}), 2);
  EXPECT_EQ(*config.given({"envs"}), 2);
  EXPECT_EQ(*config.given({"seed"}), 3);
  EXPECT_EQ(*config.given({"threads"}), 4);
}

TEST(RunConfig, AnotherPluginDropsTheOldOnesSettings) {
  const TestFolder folder;
  const auto manifest = folder.write("run.json", R"({"physics": {"plugin": "a", "knob": 1}})");
  for (const auto& [plugin, kept] : {std::pair{"A", true}, {"b", false}}) {
    Request request{manifest};
    request.set_text("--sim", "physics.plugin", plugin);
    EXPECT_EQ(RunConfig(request).given({"physics", "knob"}) != nullptr, kept);
  }
}

}  // namespace
}  // namespace tandem
