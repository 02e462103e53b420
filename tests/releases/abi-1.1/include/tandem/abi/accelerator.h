/* Accelerator plugins: devices, their memory, and the order of work on them.
 *
 * Work given to a stream runs in order, and may run after the call returns. Memory that such work
 * uses stays untouched until an event recorded behind it has completed. Every function after
 * `open` may be called from any thread, unless the device says otherwise, and each stream is used
 * by one thread at a time.
 *
 * Tensors are float32, uint8 or int64, since some devices have no float64. A device tensor's `data`
 * may be a handle and not an address, so nobody adds `byte_offset` to it.
 *
 * `tandem plugin check` tests a plugin against this header. */
#ifndef TANDEM_ABI_ACCELERATOR_H_
#define TANDEM_ABI_ACCELERATOR_H_

#include <dlpack/dlpack.h>

#include "tandem/abi/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemDevice TandemDevice;
typedef struct TandemStream TandemStream;
typedef struct TandemEvent TandemEvent;
typedef struct TandemGraph TandemGraph;
typedef struct TandemTeam TandemTeam;

typedef struct TandemDeviceInfo {
  size_t struct_size;
  const char* description;    /* shown to the user */
  const char* runtime_device; /* the device's name in the manifest's runtime, such as "cpu" */
  DLDevice device;
  int32_t shares_host_memory; /* 1: it computes on TANDEM_MEMORY_HOST as is; copies are needless */
  uint64_t free_bytes;        /* of its own memory when opened; 0 if it shares the host's */
  int32_t needs_one_thread;   /* 1: the device is used only by the thread that opened it */
  int32_t rounds_products;    /* 1: matrix products keep fewer bits than float32 has */
} TandemDeviceInfo;

typedef struct TandemDeviceArgs {
  size_t struct_size;
  int32_t index;
  const TandemSettings* settings; /* the run manifest's "accelerator", such as the precision */
} TandemDeviceArgs;

typedef int32_t TandemMemory;
enum {
  TANDEM_MEMORY_DEVICE = 0,
  TANDEM_MEMORY_HOST = 1 /* pinned where that speeds up copies; labelled kDLCPU */
};

/* How the devices of a team find each other. The host carries it between the ranks. */
typedef struct TandemTeamKey {
  char bytes[1024];
} TandemTeamKey;

typedef struct TandemAcceleratorApi {
  size_t struct_size;

  /* Counts the usable devices. With none, returns TANDEM_UNSUPPORTED and says why. */
  TandemStatus (*probe)(int32_t* devices, TandemError* error);
  TandemStatus (*open)(const TandemDeviceArgs* args, TandemDevice** device, TandemError* error);
  /* Called after everything made on the device is released. */
  void (*close)(TandemDevice* device);
  /* Owned by the device. */
  const TandemDeviceInfo* (*describe)(const TandemDevice* device);

  /* Given dtype, ndim and shape, sets the other fields to a new, compact tensor, which is zero
   * for every stream on return. It may have no elements. */
  TandemStatus (*allocate)(TandemDevice* device, TandemMemory memory, DLTensor* tensor,
                           TandemError* error);
  void (*release)(TandemDevice* device, const DLTensor* tensor);

  TandemStatus (*create_stream)(TandemDevice* device, TandemStream** stream, TandemError* error);
  /* Waits for the stream's work first. */
  void (*destroy_stream)(TandemStream* stream);
  /* Sends the calling thread's runtime operations to `stream`, at the device's precision, and
   * lets them use `threads` CPU threads. */
  TandemStatus (*bind_thread)(TandemStream* stream, int32_t threads, TandemError* error);

  /* Compact tensors of one shape and type, each in either kind of memory. Here and below, a tensor
   * may be some rows of an allocated one, beginning at its `byte_offset`. */
  TandemStatus (*copy)(TandemStream* stream, const DLTensor* from, const DLTensor* to,
                       TandemError* error);
  /* to[i] = from[rows[i]] along the first axis. All three are on the device; `rows` is int64. */
  TandemStatus (*gather)(TandemStream* stream, const DLTensor* from, const DLTensor* rows,
                         const DLTensor* to, TandemError* error);

  /* An event that was never recorded counts as complete. */
  TandemStatus (*create_event)(TandemDevice* device, TandemEvent** event, TandemError* error);
  void (*destroy_event)(TandemEvent* event);
  /* The event completes when the work given to `stream` so far has. */
  TandemStatus (*record)(TandemStream* stream, TandemEvent* event, TandemError* error);
  /* Holds back the stream's later work, but not the caller, until the event completes. */
  TandemStatus (*wait)(TandemStream* stream, TandemEvent* event, TandemError* error);
  /* Blocks the caller until the event completes. */
  TandemStatus (*synchronize)(TandemEvent* event, TandemError* error);

  /* Optional, all three or none. Records, without running it, the work that `body` gives to the
   * stream, which the calling thread is bound to. That work uses fixed addresses and shapes, and no
   * host memory. What `body` allocates is scratch, which the device's graphs may share. Other
   * threads may use their streams meanwhile. */
  TandemStatus (*capture)(TandemStream* stream, TandemStatus (*body)(void*, TandemError*),
                          void* context, TandemGraph** graph, TandemError* error);
  TandemStatus (*replay)(TandemStream* stream, TandemGraph* graph, TandemError* error);
  void (*destroy_graph)(TandemGraph* graph);

  /* Optional, all four or none. A team is the devices of several ranks, which all-reduce directly.
   * Rank 0 makes a key, and then all join with it at once. If either gives TANDEM_UNSUPPORTED,
   * the host sums for them. */
  TandemStatus (*make_team_key)(TandemDevice* device, TandemTeamKey* key, TandemError* error);
  TandemStatus (*join_team)(TandemDevice* device, const TandemTeamKey* key, int32_t rank,
                            int32_t ranks, TandemTeam** team, TandemError* error);
  /* Called once the team's sums are complete. */
  void (*leave_team)(TandemTeam* team);
  /* Replaces a compact float32 device tensor by its sum over the team. Every rank makes the same
   * calls in the same order, and gets the same bits. */
  TandemStatus (*sum)(TandemStream* stream, TandemTeam* team, const DLTensor* tensor,
                      TandemError* error);
} TandemAcceleratorApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_ACCELERATOR_H_ */
