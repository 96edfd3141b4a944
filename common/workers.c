#include "common/workers.h"

#include "common/memory.h"
#include "common/span.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

/* What the main thread usually has. Values are walked by recursion, as deep as JSON may nest. */
#define STACK_BYTES (8 * MIB)

/* Room for a stack, an arena of malloc and the work on one large trace. */
#define WORKER_BYTES (1024 * MIB)

static atomic_size_t threads_hired;

/* Under a limit on memory, threads must not take what the work itself would have had. */
static size_t affordable(void)
{
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) < 0 || getrlimit(RLIMIT_DATA, &data) < 0)
        return 1;
    return size_min(size_min(space.rlim_cur, data.rlim_cur) / WORKER_BYTES, WORKERS_MAX) ?: 1;
}

size_t workers_count(void)
{
    const char *setting = getenv(WORKERS_VARIABLE);
    int64_t count;
    if (setting && span_to_count(span_of(setting), &count) && count > 0)
        return size_min((size_t)count, WORKERS_MAX);
    cpu_set_t processors;
    if (sched_getaffinity(0, sizeof(processors), &processors) < 0)
        return 1;
    return size_min((size_t)CPU_COUNT(&processors), affordable());
}

struct errand {
    void (*run)(void *context);
    void *context;
};

static void *run_errand(void *argument)
{
    AUTO_FREE struct errand *errand = argument;
    errand->run(errand->context);
    threads_hired--;
    return NULL;
}

static bool start_thread(pthread_t *thread, struct errand *errand)
{
    pthread_attr_t settings;
    sigset_t all, before;
    if (pthread_attr_init(&settings) != 0)
        return false;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_attr_setstacksize(&settings, STACK_BYTES) == 0
        && pthread_create(thread, &settings, run_errand, errand) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&settings);
    return started;
}

bool workers_hire(pthread_t *thread, void (*run)(void *context), void *context)
{
    struct errand *errand = memory_new(1, sizeof(*errand));
    *errand = (struct errand){ run, context };
    if (++threads_hired < workers_count() && start_thread(thread, errand))
        return true;
    threads_hired--;
    free(errand);
    return false;
}

struct team {
    const struct jobs *jobs;
    pthread_mutex_t lock; /* Over the rest. */
    pthread_cond_t changed;
    size_t workers;
    size_t begun;
    size_t delivered;
    bool stopped;
    bool done[WORKERS_WINDOW];
};

static bool has_jobs_left(const struct team *team)
{
    return !team->stopped && team->begun < team->jobs->count;
}

/* Does the next job, or else waits for a change. The lock is held before and after. */
static void work_or_wait(struct team *team, size_t worker)
{
    const struct jobs *jobs = team->jobs;
    if (!has_jobs_left(team)
        || (jobs->deliver && team->begun - team->delivered == WORKERS_WINDOW)) {
        pthread_cond_wait(&team->changed, &team->lock);
        return;
    }
    size_t index = team->begun++;
    pthread_mutex_unlock(&team->lock);
    jobs->work(jobs->context, index, worker);
    pthread_mutex_lock(&team->lock);
    team->done[index % WORKERS_WINDOW] = true;
    pthread_cond_broadcast(&team->changed);
}

static void work_through(struct team *team, size_t worker)
{
    while (has_jobs_left(team))
        work_or_wait(team, worker);
}

static void help(void *context)
{
    struct team *team = context;
    pthread_mutex_lock(&team->lock);
    work_through(team, ++team->workers);
    pthread_mutex_unlock(&team->lock);
}

static void deliver_next(struct team *team)
{
    size_t index = team->delivered;
    team->done[index % WORKERS_WINDOW] = false;
    pthread_mutex_unlock(&team->lock);
    bool goes_on = team->jobs->deliver(team->jobs->context, index);
    pthread_mutex_lock(&team->lock);
    team->delivered++;
    team->stopped = !goes_on;
    pthread_cond_broadcast(&team->changed);
}

static void lead(struct team *team)
{
    pthread_mutex_lock(&team->lock);
    if (!team->jobs->deliver)
        work_through(team, 0);
    while (team->jobs->deliver && !team->stopped && team->delivered < team->jobs->count) {
        if (team->done[team->delivered % WORKERS_WINDOW])
            deliver_next(team);
        else
            work_or_wait(team, 0);
    }
    pthread_mutex_unlock(&team->lock);
}

bool workers_run(const struct jobs *jobs)
{
    struct team team = { jobs, PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
    size_t wanted = size_min(jobs->count, size_min(jobs->workers_max ?: WORKERS_MAX, WORKERS_MAX));
    pthread_t helpers[WORKERS_MAX];
    size_t hired = 0;
    while (hired + 1 < wanted && workers_hire(&helpers[hired], help, &team))
        hired++;
    lead(&team);
    while (hired > 0)
        pthread_join(helpers[--hired], NULL);
    return !team.stopped;
}
