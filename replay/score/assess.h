/* The parts of a card that weigh the oracles themselves: probes and gaps. */
#pragma once

#include "replay/run/run.h"
#include "replay/score/scoring.h"

/* Writes the members of a run's card. False, with ERROR_INVALID, where a part cannot be read. */
bool assess_run(struct json_writer *writer, const struct scoring *scoring, const struct run *run,
                struct error *err);

/* Writes `probes` for a lone trace, if the scoring mutates answers. */
void assess_trace(struct json_writer *writer, const struct scoring *scoring,
                  struct transcript *transcript);

/* The traces of a run that are scored: those of its trials, and not of its scouts. */
size_t assess_trace_count(const struct run *run);
