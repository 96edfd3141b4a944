/* CSV: the rows that `calls` writes, with each call's findings and its trace's integrity. */
#pragma once

#include "replay/report/exhibit.h"
#include "replay/report/sink.h"

bool csv_write_calls(const struct exhibits *exhibits, struct sink *sink, struct error *err);
