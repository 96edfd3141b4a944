/* Pieces for the comparisons that qsort, bsearch and tsearch take. */
#pragma once

/* -1, 0 or 1, for two numbers or two pointers into one array. Join several with `?:`. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For digests, and for structures that start with one. */
int order_by_digest(const void *left, const void *right);
