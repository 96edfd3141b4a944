/* Work that is shared among threads. */
#include "common/workers.h"
#include "tests/unit/support/test.h"

#include <stdatomic.h>

#define JOB_COUNT (5 * WORKERS_WINDOW)

struct score_sheet {
    size_t slots[WORKERS_WINDOW];
    atomic_int busy[WORKERS_MAX];
    atomic_size_t worked;
    atomic_size_t delivered;
    atomic_size_t faults;
    size_t stop_at;
};

static void square(void *context, size_t index, size_t worker)
{
    struct score_sheet *sheet = context;
    sheet->faults += sheet->busy[worker]++ != 0 || index >= sheet->delivered + WORKERS_WINDOW;
    sheet->slots[index % WORKERS_WINDOW] = index * index;
    sheet->worked++;
    sheet->busy[worker]--;
}

static bool collect(void *context, size_t index)
{
    struct score_sheet *sheet = context;
    sheet->faults +=
        index != sheet->delivered || sheet->slots[index % WORKERS_WINDOW] != index * index;
    return ++sheet->delivered != sheet->stop_at;
}

TEST(results_are_delivered_in_order_whatever_the_number_of_workers)
{
    static const char *const counts[] = { "1", "2", "7", "1000" };
    for (size_t i = 0; i < COUNT(counts); i++) {
        struct score_sheet sheet = { 0 };
        setenv(WORKERS_VARIABLE, counts[i], 1);
        ck_assert(workers_run(&(struct jobs){ JOB_COUNT, &sheet, square, collect, 0 }));
        ck_assert(sheet.worked == JOB_COUNT && sheet.delivered == JOB_COUNT && sheet.faults == 0);
    }
}

TEST(refused_delivery_stops_the_jobs)
{
    struct score_sheet sheet = { .stop_at = 3 };
    ck_assert(!workers_run(&(struct jobs){ JOB_COUNT, &sheet, square, collect, 0 }));
    ck_assert(sheet.delivered == 3 && sheet.worked < 3 + WORKERS_WINDOW && sheet.faults == 0);
}

static void meet(void *context, size_t index, size_t worker)
{
    (void)index, (void)worker;
    pthread_barrier_wait(context);
}

static void idle(void *context)
{
    (void)context;
}

static void meet_without_hiring(void *context, size_t index, size_t worker)
{
    pthread_t thread;
    meet(context, index, worker);
    if (workers_hire(&thread, idle, NULL))
        abort();
    meet(context, index, worker);
}

TEST(each_worker_has_a_thread_and_nested_work_gets_no_more)
{
    pthread_barrier_t all;
    pthread_t thread;
    pthread_barrier_init(&all, NULL, 4);
    setenv(WORKERS_VARIABLE, "4", 1);
    ck_assert(workers_run(&(struct jobs){ 4, &all, .work = meet_without_hiring }));
    ck_assert(workers_hire(&thread, idle, NULL) && pthread_join(thread, NULL) == 0);
    pthread_barrier_destroy(&all);
}
