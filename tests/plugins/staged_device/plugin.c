/* An accelerator in C99 whose device has memory of its own, so the host must copy to it. Its table
 * stops before the optional functions, as an older plugin's would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tandem/abi/accelerator.h"

static const TandemDeviceInfo kInfo = {sizeof(kInfo), "staged", "cpu", {kDLExtDev, 0}, 0,
                                       1 << 26,       0,        0};
static int token;

static size_t bytes(const DLTensor* tensor) {
  size_t size = tensor->dtype.bits / 8;
  for (int axis = 0; axis < tensor->ndim; ++axis) size *= (size_t)tensor->shape[axis];
  return size;
}

static TandemStatus probe(int32_t* devices, TandemError* error) {
  *devices = 1;
  return TANDEM_OK;
}
static TandemStatus open_device(const TandemDeviceArgs* args, TandemDevice** device,
                                TandemError* error) {
  *device = (TandemDevice*)&token;
  return TANDEM_OK;
}
static void close_device(TandemDevice* device) {}
static const TandemDeviceInfo* describe(const TandemDevice* device) { return &kInfo; }

static TandemStatus allocate(TandemDevice* device, TandemMemory memory, DLTensor* tensor,
                             TandemError* error) {
  tensor->data = calloc(bytes(tensor) + 1, 1);
  tensor->device.device_type = memory == TANDEM_MEMORY_DEVICE ? kDLExtDev : kDLCPU;
  return TANDEM_OK;
}
static void release(TandemDevice* device, const DLTensor* tensor) { free(tensor->data); }

static TandemStatus create_stream(TandemDevice* device, TandemStream** stream, TandemError* error) {
  *stream = (TandemStream*)&token;
  return TANDEM_OK;
}
static void destroy_stream(TandemStream* stream) {}
static TandemStatus bind_thread(TandemStream* stream, int32_t threads, TandemError* error) {
  return TANDEM_OK;
}
static TandemStatus copy(TandemStream* stream, const DLTensor* from, const DLTensor* to,
                         TandemError* error) {
  memcpy(to->data, from->data, bytes(from));
  return TANDEM_OK;
}
static TandemStatus gather(TandemStream* stream, const DLTensor* from, const DLTensor* rows,
                           const DLTensor* to, TandemError* error) {
  snprintf(error->message, sizeof(error->message), "the staged device holds no replay");
  return TANDEM_UNSUPPORTED;
}

static TandemStatus create_event(TandemDevice* device, TandemEvent** event, TandemError* error) {
  *event = (TandemEvent*)&token;
  return TANDEM_OK;
}
static void destroy_event(TandemEvent* event) {}
static TandemStatus order(TandemStream* stream, TandemEvent* event, TandemError* error) {
  return TANDEM_OK;
}
static TandemStatus synchronize(TandemEvent* event, TandemError* error) { return TANDEM_OK; }

static const TandemAcceleratorApi kApi = {.struct_size = offsetof(TandemAcceleratorApi, capture),
                                          .probe = probe,
                                          .open = open_device,
                                          .close = close_device,
                                          .describe = describe,
                                          .allocate = allocate,
                                          .release = release,
                                          .create_stream = create_stream,
                                          .destroy_stream = destroy_stream,
                                          .bind_thread = bind_thread,
                                          .copy = copy,
                                          .gather = gather,
                                          .create_event = create_event,
                                          .destroy_event = destroy_event,
                                          .record = order,
                                          .wait = order,
                                          .synchronize = synchronize,
                                          /* Beyond struct_size: the host must not see it. */
                                          .destroy_graph = (void (*)(TandemGraph*))destroy_event};

static const void* find(const char* kind, const char* name) { return &kApi; }

/* TEST_FAULT makes this library misbehave while it is loaded. */
const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  static TandemPlugin plugin = {sizeof(plugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};
  const char* fault = getenv("TEST_FAULT");
  if (fault != NULL && strcmp(fault, "abort") == 0) abort();
  if (fault != NULL && strcmp(fault, "abi") == 0) plugin.abi_major += 1;
  return &plugin;
}
