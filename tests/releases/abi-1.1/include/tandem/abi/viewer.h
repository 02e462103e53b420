/* Viewer plugins: they draw environments, in a window, a browser or a video file. */
#ifndef TANDEM_ABI_VIEWER_H_
#define TANDEM_ABI_VIEWER_H_

#include "tandem/abi/physics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemView TandemView;

typedef struct TandemViewArgs {
  size_t struct_size;
  const char* model; /* an MJCF file; absolute */
  const char* video; /* the file to write, with no display needed; NULL: a window */
  double frames_per_second;
  int32_t followed_body; /* -1: the camera stands still */
  const TandemSettings* settings;
  int32_t offscreen; /* since 1.1; 1: with no `video`, it opens no window, and draws for `pixels` */
  /* Since 1.1. A JSON object. "models": the MJCF file of each environment that will be shown.
   * "root_body": the robot's. "commands": each with "label", "column" and, if it has a range, "low"
   * and "high". "rewards": their labels. "can_push": whether `steer` may ask for a push. */
  const char* layout;
} TandemViewArgs;

/* Since 1.1. In the world's axes. */
typedef struct TandemArrow {
  double from[3], to[3];
  double colour[3]; /* red, green and blue, from 0 to 1 */
} TandemArrow;

typedef struct TandemScene {
  size_t struct_size;
  const double* qpos;
  const char* caption; /* lines of text to show */
  /* Since 1.1. The environment's parameters, of which TANDEM_FIELD_BODY_POSE shows. */
  int32_t parameter_count;
  const TandemParameter* parameters;
  const double* parameter_values;
  /* What the policy's camera sees, to show in a corner: grey, from the top left. NULL: none. */
  const uint8_t* image;
  int32_t image_rows, image_columns;
  int32_t arrow_count;
  const TandemArrow* arrows;
  int32_t qpos_width, command_width, reward_count;
  const float* commands;
  const float* rewards;           /* the last step's terms, weighted and per second */
  const struct TandemScene* next; /* of the next environment, or NULL */
} TandemScene;

/* Since 1.1. What the user asks of all environments. */
typedef struct TandemSteering {
  size_t struct_size;
  int32_t command_width;
  float* commands; /* NaN on entry; write the values of each command that is to be held */
  double push[3];  /* zero on entry; a step of the base's velocity, in the world's axes */
} TandemSteering;

/* The keys that were pressed since the last frame, as letters; valid until the next call. The arrow
 * keys count as w, a, s and d. NULL once the window is closed. */
typedef const char* TandemKeys;

/* All are called on the process's main thread, unless the view is offscreen. */
typedef struct TandemViewerApi {
  size_t struct_size;
  TandemStatus (*open)(const TandemViewArgs* args, TandemView** view, TandemError* error);
  void (*close)(TandemView* view);
  /* It does not wait for the frame's time. */
  TandemStatus (*show)(TandemView* view, const TandemScene* scene, TandemKeys* keys,
                       TandemError* error);
  /* After the last frame. The video is whole when this returns. */
  TandemStatus (*finish)(TandemView* view, TandemError* error);
  /* Since 1.1, and optional. The last frame of an offscreen view: RGB, from the bottom row up. It
   * is valid until the next call. */
  const uint8_t* (*pixels)(const TandemView* view, int32_t* width, int32_t* height);
  /* Since 1.1, and optional. Called after each `show`, in place of steering by keys. */
  TandemStatus (*steer)(TandemView* view, TandemSteering* steering, TandemError* error);
  /* Since 1.1, and optional. The URL at which it serves the view. Owned by the view. */
  const char* (*address)(const TandemView* view);
} TandemViewerApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_VIEWER_H_ */
