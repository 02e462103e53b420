/* Training through the C API: train_from_c RUN [a.b=VALUE]... */
#include <stdio.h>

#include "tandem/tandem.h"

static int32_t report(void* context, const char* metrics) { return puts(metrics) == EOF; }

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s RUN [a.b=VALUE]...\n", argv[0]);
    return 2;
  }
  const TandemOptions options = {.struct_size = sizeof(options),
                                 .setting_count = (size_t)argc - 2,
                                 .settings = (const char* const*)argv + 2};
  const TandemTrainArgs args = {
      .struct_size = sizeof(args), .options = &options, .run = argv[1], .report = report};
  TandemError error;
  if (tandem_train(&args, &error) == TANDEM_OK) return 0;
  fprintf(stderr, "%s\n", error.message);
  return 1;
}
