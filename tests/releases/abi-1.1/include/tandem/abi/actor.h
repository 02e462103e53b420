/* Since 1.1. Actor plugins: they run an exported network, for `tandem eval` and `tandem play`. */
#ifndef TANDEM_ABI_ACTOR_H_
#define TANDEM_ABI_ACTOR_H_

#include "tandem/abi/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemActor TandemActor;

typedef struct TandemActorArgs {
  size_t struct_size;
  const char* file;
  int32_t envs, observation_width, action_width;
} TandemActorArgs;

typedef struct TandemActorApi {
  size_t struct_size;
  /* Refuses a network of other widths. */
  TandemStatus (*open)(const TandemActorArgs* args, TandemActor** actor, TandemError* error);
  void (*close)(TandemActor* actor);
  /* Runs concurrently on disjoint ranges. Arrays have a row for each environment. The actor keeps
   * any hidden state, and zeroes it where `episode_step` is 0. */
  TandemStatus (*act)(TandemActor* actor, TandemRange range, const float* observation,
                      const int32_t* episode_step, float* action, TandemError* error);
} TandemActorApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_ACTOR_H_ */
