/* Writer plugins: each reads a robot's model, and writes a file from it.
 *
 *   kind     writes
 *   scene    an MJCF file for a task to simulate in place of the model
 *   draft    a task file, whose first lines are comments that say what it guessed */
#ifndef TANDEM_ABI_WRITER_H_
#define TANDEM_ABI_WRITER_H_

#include "tandem/abi/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemWriteArgs {
  size_t struct_size;
  const char* model;  /* absolute */
  const char* output; /* absolute, in an empty folder; what else goes there stays beside it */
  const TandemSettings* settings;
} TandemWriteArgs;

typedef struct TandemWriterApi {
  size_t struct_size;
  /* The same model and settings give the same result. */
  TandemStatus (*write)(const TandemWriteArgs* args, TandemError* error);
} TandemWriterApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_WRITER_H_ */
