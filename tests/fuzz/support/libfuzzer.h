/* libFuzzer's interface, for which it ships no C header. */
#pragma once

#include "common/base.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed);

/* Its own mutations, which know nothing of JSON. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
