#include "replay/score/cards.h"

#include "common/memory.h"
#include "common/workers.h"

struct roll_call {
    struct card *cards;
    const struct list *paths;
};

static void identify_one(void *context, size_t index, size_t worker)
{
    const struct roll_call *roll = context;
    (void)worker;
    card_identify(&roll->cards[index], roll->paths->items[index]);
}

void cards_identify(struct card *cards, const struct list *paths)
{
    workers_run(
        &(struct jobs){ paths->count, &(struct roll_call){ cards, paths }, .work = identify_one });
}

struct workshop {
    struct card *cards;
    const struct scoring *scoring;
    const struct store *store;
    struct evaluation *copies[WORKERS_MAX]; /* For each worker but the first, once it needs one. */
};

static const struct evaluation *evaluation_for(struct workshop *workshop, size_t worker)
{
    struct evaluation **copy = &workshop->copies[worker];
    if (worker > 0 && !*copy) {
        *copy = memory_new(1, sizeof(**copy));
        evaluation_copy(*copy, workshop->scoring->evaluation);
    }
    return *copy ?: workshop->scoring->evaluation;
}

static void make_one(void *context, size_t index, size_t worker)
{
    struct workshop *workshop = context;
    struct card *card = &workshop->cards[index];
    struct scoring own = *workshop->scoring;
    if (card->problem
        || (!own.rechecks && store_recall(workshop->store, card) && !card_is_provisional(card)))
        return;
    own.evaluation = evaluation_for(workshop, worker);
    card_make(card, &own);
}

void cards_make(struct card *cards, size_t count, const struct scoring *scoring,
                const struct store *store)
{
    struct workshop workshop = { cards, scoring, .store = store };

    /* One judge must gather the questions of all the cards. */
    size_t workers_max = judge_is_used(scoring->evaluation->judge) ? 1 : WORKERS_MAX;
    workers_run(&(struct jobs){ count, &workshop, make_one, .workers_max = workers_max });
    for (size_t i = 0; i < COUNT(workshop.copies); i++) {
        if (workshop.copies[i])
            evaluation_free(workshop.copies[i]);
        free(workshop.copies[i]);
    }
}
