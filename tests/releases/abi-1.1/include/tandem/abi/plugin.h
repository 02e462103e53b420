/* What every Tandem plugin shares: the entry point, errors and settings.
 *
 * Rules for the whole ABI:
 * - A struct that starts with struct_size grows only at its end. Its writer stores sizeof(struct);
 *   its reader treats fields beyond that size as zero. Other structs never change.
 * - Constants keep their values. A reader refuses a kind of thing that it does not know,
 *   and ignores a capability that it does not know.
 * - Whoever allocates frees. A pointer argument is borrowed for the call, unless stated otherwise.
 * - A function is required, and called from one thread at a time, unless stated otherwise.
 * - No exception, longjmp or exit() leaves a function. Text is UTF-8. Units are SI.
 * - The major version changes when an old plugin would break; the minor when something is added. */
#ifndef TANDEM_ABI_PLUGIN_H_
#define TANDEM_ABI_PLUGIN_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TANDEM_ABI_MAJOR 1
#define TANDEM_ABI_MINOR 1

/* ---- Errors ---- */

typedef int32_t TandemStatus;
enum {
  TANDEM_OK = 0,
  TANDEM_FAILED = 1,
  TANDEM_BAD_INPUT = 2,     /* the user can fix it: a file, a name, a setting */
  TANDEM_UNSUPPORTED = 3,   /* valid, but beyond this plugin */
  TANDEM_OUT_OF_MEMORY = 4, /* on the host or on a device */
  TANDEM_STOPPED = 5        /* abandoned because the host asked */
};

/* Owned by the caller, never NULL. A function that fails writes a terminated message into it. */
typedef struct TandemError {
  char message[2048];
} TandemError;

/* ---- Settings ----
 * The host parses JSON; a plugin asks for each key it knows. The host checks the value, records it
 * in the run's manifest, and afterwards rejects every key that nobody asked for. */

typedef int32_t TandemValueType;
enum {
  TANDEM_VALUE_FLAG = 0,
  TANDEM_VALUE_INTEGER = 1,
  TANDEM_VALUE_NUMBER = 2,
  TANDEM_VALUE_TEXT = 3,
  TANDEM_VALUE_PATH = 4, /* an existing file or folder, made absolute */
  TANDEM_VALUE_LIST = 16 /* combines with any of the above */
};

/* Flags, integers and numbers use `numbers`; texts and paths use `texts`. */
typedef struct TandemValue {
  size_t count;
  const double* numbers;
  const char* const* texts;
} TandemValue;

typedef struct TandemSetting {
  size_t struct_size;
  const char* key;
  TandemValueType type;
  const TandemValue* fallback; /* NULL: the key is required */
  double minimum, maximum;     /* inclusive; for integers and numbers */
  size_t length;               /* of a list, which one bare value also fills; 0: any length */
  const TandemValue* choices;  /* the valid texts; NULL: any */
  /* Since 1.1. NULL, or a name for each item of a list of numbers. The user may then write an
   * object of patterns, in which a name that matches none has its item of the fallback. */
  const TandemValue* names;
} TandemSetting;

/* Valid, as are the values it returns, until the function it was passed to returns. */
typedef struct TandemSettings {
  size_t struct_size;
  void* context;
  TandemStatus (*read)(void* context, const TandemSetting* setting, TandemValue* value,
                       TandemError* error);
  /* Formats `problem` with the key's file and field, and returns TANDEM_BAD_INPUT. */
  TandemStatus (*reject)(void* context, const char* key, const char* problem, TandemError* error);
  /* Since 1.1. Formats `problem` likewise, and shows it as a warning. */
  void (*warn)(void* context, const char* key, const char* problem);
  /* Since 1.1. The object under `key`, which reads as empty if it is absent. It is as long valid as
   * this one, and its keys are checked with this one's. */
  TandemStatus (*section)(void* context, const char* key, const struct TandemSettings** section,
                          TandemError* error);
  /* Since 1.1. The keys that the user gave, as texts in the order of the file. */
  TandemStatus (*keys)(void* context, TandemValue* keys, TandemError* error);
} TandemSettings;

/* ---- Environments ---- */

/* Environments first .. first + count - 1. Calls that run at the same time have disjoint ranges
 * and different workers, so scratch memory indexed by `worker` needs no lock. */
typedef struct TandemRange {
  int32_t first, count, worker;
} TandemRange;

/* How a step ended its episode. Termination wins over truncation, and divergence over both. */
enum {
  TANDEM_END_NONE = 0,
  TANDEM_END_TERMINATED = 1, /* a failure: nothing follows */
  TANDEM_END_TRUNCATED = 2,  /* a time limit: bootstrap from the next observation */
  TANDEM_END_DIVERGED = 3    /* no valid outcome: reward and next observations are zero; skip it */
};

/* A vector as it would be if the robot's left and right were exchanged: value i becomes
 * sign[i] * vector[source[i]]. Both are NULL where that is not known. */
typedef struct TandemMirror {
  const int32_t* source;
  const float* sign;
} TandemMirror;

/* ---- Entry point ---- */

/* Lives as long as the process. */
typedef struct TandemHost {
  size_t struct_size;
  int32_t abi_major, abi_minor;
  /* Shows a warning to the user, once for each distinct message. Any thread. */
  void (*warn)(const char* message);
  /* Since 1.1. The Python program whose packages a plugin may use: a path, or a name on the PATH.
   */
  const char* python;
} TandemHost;

/* Lives, like the tables it returns, as long as the process: libraries are never unloaded. */
typedef struct TandemPlugin {
  size_t struct_size;
  int32_t abi_major, abi_minor;
  /* The table for one entry of the manifest's `provides`: TandemPhysicsApi for the kind "physics",
   * TandemAcceleratorApi for "accelerator", TandemAlgorithmApi for "algorithm", TandemTermApi for
   * the kinds of terms, TandemWriterApi for "scene" and "draft", TandemViewerApi for "viewer",
   * TandemCommApi for "comm", TandemActorApi for "actor". NULL if the library lacks it. */
  const void* (*find)(const char* kind, const char* name);
} TandemPlugin;

/* The one symbol that a plugin exports. Returns NULL, with a message, if it cannot work here. */
__attribute__((visibility("default"))) const TandemPlugin* tandem_plugin(const TandemHost* host,
                                                                         TandemError* error);

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_PLUGIN_H_ */
