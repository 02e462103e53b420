// The files that this plugin writes from a model.
#pragma once

#include "tandem/abi/writer.h"

namespace tandem::modelling {

void write_blocks(const TandemWriteArgs& args);
void write_edited(const TandemWriteArgs& args);
void write_standalone(const TandemWriteArgs& args);
void write_terrain(const TandemWriteArgs& args);

}  // namespace tandem::modelling
