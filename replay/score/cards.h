/* The cards of many sources, made by a worker for each processor. Their number changes no card. */
#pragma once

#include "replay/score/store.h"

/* As card_identify, with a card for each path. */
void cards_identify(struct card *cards, const struct list *paths);

/* Gives each card that has no problem its document: from the store, or else by card_make. */
void cards_make(struct card *cards, size_t count, const struct scoring *scoring,
                const struct store *store);
