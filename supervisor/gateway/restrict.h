/* The gateway's own seccomp filter. It parses what the server sends, so it gets little. */
#pragma once

#include "common/error.h"

/* Without `dials` it can open no file or socket, and start no thread. */
bool restrict_gateway(bool dials, struct error *err);
