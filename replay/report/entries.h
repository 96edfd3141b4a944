/* The page's timeline, as the JSON that its script reads. page.js names the members. */
#pragma once

#include "replay/report/report.h"

/*
 * Writes it so that it can stand inside a <script>. Its texts are safe to show, and the more calls
 * there are, the shorter they are cut.
 */
bool entries_write(const struct report *report, struct sink *sink, struct error *err);
