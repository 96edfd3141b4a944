/* Every sweep, for the file of one instruction set to compile. */
#pragma once

#include "common/sweep/search.h"
#include "common/sweep/string.h"
#include "common/sweep/sweep.h"
#include "common/sweep/utf8.h"

#define SWEEPS(title)                                                                              \
    {                                                                                              \
        .name = (title), .is_utf8 = sweep_is_utf8, .close_string = sweep_close_string,             \
        .contains = sweep_contains, .sift = sweep_sift,                                            \
    }
