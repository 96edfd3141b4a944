/* Scouts: trials of the clean project that go on past the plan, for the fixes of gaps. */
#pragma once

#include "replay/eval/lab.h"

/* Call it once the clean trials have run. It adds nothing where no gap needs more calls. */
bool scouts_add(struct lab *lab, struct error *err);
