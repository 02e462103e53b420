#include <cstdlib>

#include "host/config.hpp"
#include "host/loader.hpp"
#include "support/helpers.hpp"

namespace tandem {
namespace {

class Plugins : public ::testing::Test {
 protected:
  // A copy of the staged device's manifest under another name, with changes.
  void add(const std::string& name, const Json& changes = Json::object()) const {
    Json manifest = read_json_object(TEST_PLUGINS "/staged_device/plugin.json");
    manifest["name"] = name;
    manifest["library"] = TEST_PLUGINS "/staged_device/" + manifest.value("library", "");
    manifest["provides"] = nest({"accelerator", name}, Json::object());
    manifest.merge_patch(changes);
    folder.write(name + "/plugin.json", manifest.dump());
  }
  Provider select(const Catalog& catalog, const std::string& name,
                  const std::string& runtime = "") {
    return catalog.select("accelerator", name, config.root(), "plugin", runtime);
  }
  void TearDown() override {
    ::unsetenv("TANDEM_PLUGIN_PATH");
    ::unsetenv("TEST_FAULT");
  }

  TestFolder folder;
  Config config;
};

TEST_F(Plugins, ABrokenOneAffectsOnlyWhoSelectsIt) {
  add("sound");
  add("future", {{"abi", "2.0"}});
  add("absent", {{"library", "nowhere.so"}});
  add("garbage", {{"library", folder.write("text.so", "text")}});
  folder.write("unreadable/plugin.json", "{");
  const Catalog catalog({folder.path()});

  EXPECT_EQ(try_in_child(*select(catalog, "SOUND").plugin).status, TANDEM_OK);
  EXPECT_THAT(refusal([&] { select(catalog, "future"); }), HasSubstr("built for ABI 2.0"));
  EXPECT_THAT(refusal([&] { select(catalog, "absent"); }), HasSubstr("nowhere.so"));
  EXPECT_THAT(refusal([&] { load_accelerator(select(catalog, "garbage")); }), HasSubstr("text.so"));
  EXPECT_THAT(refusal([&] { select(catalog, "sond"); }), HasSubstr("did you mean \"sound\"?"));
}

TEST_F(Plugins, AFaultWhileLoadingStaysInTheChild) {
  const auto library = folder.path() / "copy.so";  // one that this process has not loaded
  std::filesystem::copy(TEST_PLUGINS "/staged_device/libstaged_device.so", library);
  add("faulty", {{"library", library}});
  const Catalog catalog({folder.path()});
  ::setenv("TEST_FAULT", "abort", 1);
  EXPECT_THAT(try_in_child(*select(catalog, "faulty").plugin).message,
              HasSubstr("failed while loading"));
  ::setenv("TEST_FAULT", "abi", 1);
  EXPECT_THAT(try_in_child(*select(catalog, "faulty").plugin).message,
              HasSubstr("built for ABI 2."));
}

TEST_F(Plugins, AShorterTableLacksItsLastFunctions) {
  const Catalog catalog({TEST_PLUGINS});
  const TandemAcceleratorApi api = load_accelerator(select(catalog, "staged"));
  EXPECT_NE(api.synchronize, nullptr);
  EXPECT_EQ(api.destroy_graph, nullptr);
}

TEST_F(Plugins, TheRuntimeChoosesBetweenBuilds) {
  const Json twin = nest({"provides", "accelerator", "twin"}, Json::object());
  for (const char* runtime : {"one", "two"}) {
    Json changes = twin;
    changes["runtime"] = runtime;
    add(runtime, changes);
  }
  const Catalog catalog({folder.path()});
  EXPECT_EQ(select(catalog, "twin", "two").plugin->name, "two");
  EXPECT_THAT(refusal([&] { select(catalog, "twin", "three"); }), HasSubstr("is built for two"));
}

TEST_F(Plugins, SearchOrderIsManifestThenVariableAndNeverTheWorkingDirectory) {
  add("staged");
  ::setenv("TANDEM_PLUGIN_PATH", ":" TEST_PLUGINS "::", 1);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  EXPECT_EQ(select(Catalog({folder.path()}), "staged").plugin->name, "staged");
  EXPECT_EQ(select(Catalog(), "staged").plugin->name, "staged_device");
  std::filesystem::current_path(before);
}

TEST_F(Plugins, EveryListedTermIsInTheLibrary) {
  const Catalog catalog;
  for (const char* kind :
       {"action", "event", "command", "termination", "reward", "observation", "curriculum"}) {
    EXPECT_FALSE(catalog.providers(kind).empty()) << kind;
    for (const Provider& provider : catalog.providers(kind)) EXPECT_NO_THROW(load_term(provider));
  }
}

}  // namespace
}  // namespace tandem
