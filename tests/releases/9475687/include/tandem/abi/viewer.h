/* Viewer plugins: they draw one environment, in a window or into a video file. */
#ifndef TANDEM_ABI_VIEWER_H_
#define TANDEM_ABI_VIEWER_H_

#include "tandem/abi/plugin.h"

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
} TandemViewArgs;

typedef struct TandemScene {
  size_t struct_size;
  const double* qpos;
  const char* caption; /* lines of text to show */
} TandemScene;

/* The keys that were pressed since the last frame, as letters; valid until the next call. The arrow
 * keys count as w, a, s and d. NULL once the window is closed. */
typedef const char* TandemKeys;

/* All are called on the process's main thread. */
typedef struct TandemViewerApi {
  size_t struct_size;
  TandemStatus (*open)(const TandemViewArgs* args, TandemView** view, TandemError* error);
  void (*close)(TandemView* view);
  /* It does not wait for the frame's time. */
  TandemStatus (*show)(TandemView* view, const TandemScene* scene, TandemKeys* keys,
                       TandemError* error);
  /* After the last frame. The video is whole when this returns. */
  TandemStatus (*finish)(TandemView* view, TandemError* error);
} TandemViewerApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_VIEWER_H_ */
