#pragma once

#include "runtime-model/objects/readers/shape.h"  // IWYU pragma: export
