/* The MCP server over a folder of evaluations and their results. */
#pragma once

#include "replay/serve/query.h"

/* Serves stdin and stdout until either closes. */
bool serve(struct service *service, struct error *err);
