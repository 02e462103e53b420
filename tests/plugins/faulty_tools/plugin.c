/* A scene, a draft, a viewer, an actor and a comm, each of which breaks its contract. */
#include <stdio.h>
#include <string.h>

#include "tandem/abi/actor.h"
#include "tandem/abi/comm.h"
#include "tandem/abi/viewer.h"
#include "tandem/abi/writer.h"

static TandemStatus write_scene(const TandemWriteArgs* args, TandemError* error) {
  static int calls = 0;
  FILE* file = fopen(args->output, "w");
  fprintf(file, "<mujoco model='%d'/>", ++calls);
  return fclose(file) == 0 ? TANDEM_OK : TANDEM_FAILED;
}
static TandemStatus write_nothing(const TandemWriteArgs* args, TandemError* error) {
  return TANDEM_OK;
}

static TandemStatus open_view(const TandemViewArgs* args, TandemView** view, TandemError* error) {
  return TANDEM_OK;
}
static void close_view(TandemView* view) {}
static TandemStatus show(TandemView* view, const TandemScene* scene, TandemKeys* keys,
                         TandemError* error) {
  *keys = "";
  return TANDEM_OK;
}
static TandemStatus finish(TandemView* view, TandemError* error) { return TANDEM_OK; }
static const uint8_t* pixels(const TandemView* view, int32_t* width, int32_t* height) {
  *width = *height = 1;
  return (const uint8_t*)"rgb";
}

static TandemStatus open_actor(const TandemActorArgs* args, TandemActor** actor,
                               TandemError* error) {
  return TANDEM_OK;
}
static void close_actor(TandemActor* actor) {}
static TandemStatus act(TandemActor* actor, TandemRange range, const float* observation,
                        const int32_t* episode_step, float* action, TandemError* error) {
  action[0] = 0;
  return TANDEM_OK;
}

static TandemStatus join(TandemGroup** job, TandemError* error) { return TANDEM_OK; }
static TandemStatus leave(TandemGroup* job, TandemError* error) { return TANDEM_OK; }
static void abort_job(TandemGroup* job, int32_t exit_status) {}
static const TandemGroupInfo* describe(const TandemGroup* group) {
  static const TandemGroupInfo info = {sizeof info, 0, 1};
  return &info;
}
static TandemStatus split(TandemGroup* group, int32_t part, TandemGroup** made,
                          TandemError* error) {
  return TANDEM_OK;
}
static TandemStatus sum(TandemGroup* group, const DLTensor* tensor, TandemError* error) {
  *(float*)tensor->data *= 2;
  return TANDEM_OK;
}
static TandemStatus broadcast(TandemGroup* group, void* bytes, size_t size, TandemError* error) {
  return TANDEM_OK;
}
static TandemStatus send(TandemGroup* group, int32_t to, int32_t channel, const void* bytes,
                         size_t size, TandemError* error) {
  return TANDEM_OK;
}
static TandemStatus receive(TandemGroup* group, int32_t from, int32_t channel, int32_t wait,
                            const TandemInbox* inbox, TandemError* error) {
  return TANDEM_OK;
}

static const void* find(const char* kind, const char* name) {
  static const TandemWriterApi scene = {sizeof scene, write_scene};
  static const TandemWriterApi draft = {sizeof draft, write_nothing};
  static const TandemViewerApi viewer = {sizeof viewer, open_view, close_view, show,
                                         finish,        pixels,    NULL,       NULL};
  static const TandemActorApi actor = {sizeof actor, open_actor, close_actor, act};
  static const TandemCommApi comm = {sizeof comm, join, leave,     abort_job, describe,
                                     split,       sum,  broadcast, send,      receive};
  if (strcmp(kind, "scene") == 0) return &scene;
  if (strcmp(kind, "draft") == 0) return &draft;
  if (strcmp(kind, "viewer") == 0) return &viewer;
  if (strcmp(kind, "actor") == 0) return &actor;
  return &comm;
}

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  static const TandemPlugin plugin = {sizeof plugin, TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};
  return &plugin;
}
