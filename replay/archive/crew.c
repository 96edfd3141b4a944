#include "replay/archive/crew.h"

#include "common/base.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Fewer jobs are done one at a time, so that a few huge traces need the memory of one. */
#define JOBS_PER_WORKER ((size_t)8)

struct crew {
    size_t count;
    void (*job)(void *context, size_t index, size_t worker);
    void *context;
    atomic_size_t next_job;
    atomic_size_t next_worker;
};

static void *work(void *argument)
{
    struct crew *crew = argument;
    size_t worker = crew->next_worker++;
    for (size_t index; (index = crew->next_job++) < crew->count;)
        crew->job(crew->context, index, worker);
    return NULL;
}

void crew_run(size_t count, void (*job)(void *context, size_t index, size_t worker), void *context)
{
    struct crew crew = { .count = count, .job = job, .context = context };
    cpu_set_t processors;
    size_t wanted = sched_getaffinity(0, sizeof(processors), &processors) == 0
        ? size_min((size_t)CPU_COUNT(&processors), size_min(CREW_MAX, count / JOBS_PER_WORKER))
        : 1;

    pthread_t threads[CREW_MAX];
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, work, &crew) == 0)
        started++;
    work(&crew);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
