/* The files that we keep beside an evaluation, whose folder may be a stranger's. */
#pragma once

#include "common/error.h"

/* Refuses a link, which could lead anywhere, and a FIFO or a device. What is absent passes. */
bool own_check(const char *path, enum error_kind kind, struct error *err);
