/* Tests write JSON with ' for ", so that it can be read inside a C string. */
#pragma once

#include <string.h>

static inline char *requote(char *text)
{
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return text;
}
