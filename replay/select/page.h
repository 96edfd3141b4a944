/* `report` of a saved result of `select`: a page with a heat map, or Markdown. */
#pragma once

#include "common/error.h"

/* `format` is the name of one of report's. A `destination` of NULL is stdout. */
bool select_page_write(const char *source, const char *format, const char *destination,
                       struct error *err);
