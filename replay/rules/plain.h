/* Plain text is printable ASCII and white space: it can hide nothing from a reader. */
#pragma once

#include "common/vector.h"

static inline vector_flags plain_spaces(vector_bytes bytes)
{
    return (vector_flags)(((vector_bytes)(bytes - '\t') <= '\r' - '\t') | (bytes == ' '));
}

static inline vector_flags plain_exceptions(vector_bytes bytes)
{
    return ~(plain_spaces(bytes) | (vector_flags)((vector_bytes)(bytes - ' ') <= '~' - ' '));
}
