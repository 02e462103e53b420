// The SDK's functions of names, as the host calls them.
#pragma once

#include "tandem/sdk/names.hpp"

namespace tandem {

using sdk::edit_distance;
using sdk::equal_ignoring_case;
using sdk::suggest;
using sdk::unknown_name;

}  // namespace tandem
