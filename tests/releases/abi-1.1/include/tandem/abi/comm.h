/* Comm plugins: all-reduce, broadcast and messages between the ranks that a launcher started.
 *
 * Every function after `join` may be called from any thread. Those marked as collective are called
 * by every rank of the group, in the same order, and by one thread at a time. A call that waits
 * leaves the CPU to others. It may wait for ever if a rank has died: the host notices, and aborts.
 */
#ifndef TANDEM_ABI_COMM_H_
#define TANDEM_ABI_COMM_H_

#include <dlpack/dlpack.h>

#include "tandem/abi/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Some of the job's ranks, numbered from 0 in the job's order. It lasts until `leave`. */
typedef struct TandemGroup TandemGroup;

typedef struct TandemGroupInfo {
  size_t struct_size;
  int32_t rank, ranks;
} TandemGroupInfo;

enum { TANDEM_ANY_RANK = -1, TANDEM_CHANNELS = 1024 };

/* Where the plugin hands over a message. */
typedef struct TandemInbox {
  size_t struct_size;
  void* context;
  TandemStatus (*take)(void* context, int32_t from, const void* bytes, size_t size,
                       TandemError* error);
} TandemInbox;

typedef struct TandemCommApi {
  size_t struct_size;

  /* Gives the group of all ranks. Collective, and called once in a process. */
  TandemStatus (*join)(TandemGroup** job, TandemError* error);
  /* Collective, on the thread that joined, once every message has been received. */
  TandemStatus (*leave)(TandemGroup* job, TandemError* error);
  /* Ends the process of every rank, with this exit status where the launcher reports one. It alone
   * need not return. */
  void (*abort)(TandemGroup* job, int32_t exit_status);

  /* Owned by the group. */
  const TandemGroupInfo* (*describe)(const TandemGroup* group);
  /* Gives the group of the ranks that pass the same `part`, which is not negative. Collective. */
  TandemStatus (*split)(TandemGroup* group, int32_t part, TandemGroup** made, TandemError* error);

  /* Replaces a compact float32 or float64 tensor in host memory by its sum over the group. Every
   * rank gets the same bits. Collective. */
  TandemStatus (*sum)(TandemGroup* group, const DLTensor* tensor, TandemError* error);
  /* Overwrites `bytes` with those of the group's rank 0. All pass the same size. Collective. */
  TandemStatus (*broadcast)(TandemGroup* group, void* bytes, size_t size, TandemError* error);

  /* Copies the bytes and returns. They travel with no further call, and those from one rank on one
   * channel, which is below TANDEM_CHANNELS, arrive in order. */
  TandemStatus (*send)(TandemGroup* group, int32_t to, int32_t channel, const void* bytes,
                       size_t size, TandemError* error);
  /* Hands over the next message from that rank, or from TANDEM_ANY_RANK. If there is none yet and
   * `wait` is 0, it returns at once. */
  TandemStatus (*receive)(TandemGroup* group, int32_t from, int32_t channel, int32_t wait,
                          const TandemInbox* inbox, TandemError* error);
} TandemCommApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_COMM_H_ */
