/* Lets the functions between the two macros use more of the instruction set than the build does. */
#pragma once

#define PRAGMA(text) _Pragma(#text)

#if defined(__clang__)
#define TARGET_BEGIN(features)                                                                     \
    PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TARGET_END PRAGMA(clang attribute pop)
#else
#define TARGET_BEGIN(features) PRAGMA(GCC push_options) PRAGMA(GCC target(features))
#define TARGET_END PRAGMA(GCC pop_options)
#endif
