#include "import/meshes.hpp"

#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <fstream>
#include <span>

#include "tandem/sdk/error.hpp"

namespace tandem::drafting {
namespace {

// A binary STL has a header of 80 bytes, the count of its faces, and 50 bytes for each.
bool is_readable_stl(const fs::path& file) {
  constexpr uint32_t kMujocosMostFaces = 200'000;
  uint32_t faces = 0;
  std::ifstream(file, std::ios::binary)
      .seekg(80)
      .read(reinterpret_cast<char*>(&faces), sizeof(faces));
  return faces >= 4 && faces <= kMujocosMostFaces &&
         fs::file_size(file) == 84 + uintmax_t{50} * faces;
}

// Positions and triangles alone, of all the scene's parts together.
void convert(const fs::path& source, const fs::path& target) {
  Assimp::Importer importer;
  // As in ROS, Collada's up axis is ignored and its unit is kept.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  importer.SetPropertyInteger(AI_CONFIG_PP_RVC_FLAGS, aiComponent_NORMALS | aiComponent_COLORS |
                                                          aiComponent_TEXCOORDS |
                                                          aiComponent_TANGENTS_AND_BITANGENTS);
  importer.SetPropertyInteger(AI_CONFIG_PP_SBP_REMOVE,
                              aiPrimitiveType_POINT | aiPrimitiveType_LINE);
  const aiScene* scene = importer.ReadFile(
      source, aiProcess_RemoveComponent | aiProcess_Triangulate | aiProcess_SortByPType |
                  aiProcess_PreTransformVertices | aiProcess_JoinIdenticalVertices);
  if (scene == nullptr)
    throw sdk::Error(TANDEM_BAD_INPUT, source.string() + ": " + importer.GetErrorString());

  // glTF has y up, and a robot's links have z up.
  const bool is_y_up = extension_of(source) == ".gltf" || extension_of(source) == ".glb";
  const std::span meshes(scene->mMeshes, scene->mNumMeshes);
  const auto has_few_vertices = [](const aiMesh* mesh) { return mesh->mNumVertices < 4; };
  if (meshes.size() < 2 && std::all_of(meshes.begin(), meshes.end(), has_few_vertices)) {
    throw sdk::Error(TANDEM_BAD_INPUT, source.string() + ": has fewer than four vertices");
  }
  fs::create_directories(target.parent_path());
  std::ofstream obj(target);
  obj.exceptions(std::ios::failbit | std::ios::badbit);
  size_t first = 1;
  for (const aiMesh* mesh : meshes) {
    for (const aiVector3D& v : std::span(mesh->mVertices, mesh->mNumVertices)) {
      obj << "v " << v.x << ' ' << (is_y_up ? -v.z : v.y) << ' ' << (is_y_up ? v.y : v.z) << '\n';
    }
    for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
      obj << 'f';
      for (const unsigned index : std::span(face.mIndices, face.mNumIndices))
        obj << ' ' << first + index;
      obj << '\n';
    }
    first += mesh->mNumVertices;
  }
}

}  // namespace

std::string extension_of(const fs::path& file) {
  std::string extension = file.extension();
  std::transform(extension.begin(), extension.end(), extension.begin(), ::tolower);
  return extension;
}

fs::path MeshConverter::readable(const fs::path& file) {
  if (extension_of(file) == ".msh" || (extension_of(file) == ".stl" && is_readable_stl(file)))
    return file;
  if (const auto found = converted_.find(file); found != converted_.end()) return found->second;
  const fs::path target =
      folder_ / (file.stem().string() + "_" + std::to_string(converted_.size()) + ".obj");
  convert(file, target);
  return converted_[file] = target;
}

}  // namespace tandem::drafting
