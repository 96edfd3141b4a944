/* Jobs in processes of their own. */
#include "common/io.h"
#include "replay/eval/pool.h"
#include "tests/unit/support/test.h"

static void wind_down_and_wait(void *context, struct buffer *result)
{
    const int *ends = context;
    pool_wind_down();
    io_read_some(ends[0], result, 1);
}

KERNEL_TEST(job_that_winds_down_leaves_its_place_and_still_hands_in_its_result, "subreapers")
{
    AUTO(pool_close) struct pool pool = { 0 };
    AUTO(job_free) struct job job = { 0 };
    struct error err;
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert(pool_open(&pool, &err) && pool_start(&pool, 7, wind_down_and_wait, ends, &err));
    ck_assert_uint_eq(pool_count_working(&pool), 1);

    ck_assert(pool_wait(&pool, &job, &err));
    ck_assert_int_eq(job.pid, 0);
    ck_assert_uint_eq(pool_count_working(&pool), 0);
    ck_assert_uint_eq(pool.count, 1);

    ck_assert(io_write_all(ends[1], "x", 1) && pool_wait(&pool, &job, &err));
    ck_assert_uint_eq(job.tag, 7);
    ck_assert_str_eq(buffer_string(&job.result), "x");
    ck_assert_uint_eq(pool.count, 0);
}
