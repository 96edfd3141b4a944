#include "supervisor/limits.h"

#include "common/io.h"
#include "common/memory.h"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/vfs.h>

/* The kernel reads a core limit of 1 as "none", even where cores are piped to a host's program. */
#define NO_CORE 1

struct usage {
    int64_t memory_kib;
    int64_t tasks;
};

static bool lower_limit(__rlimit_resource_t resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max = value < limit.rlim_max ? value : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

/* Polling can be outrun. The server cannot take this back, because its /proc is read-only. */
void limits_offer_to_oom_killer(void)
{
    struct error ignored;
    io_write_setting("/proc/self/oom_score_adj", "1000", &ignored);
}

bool limits_apply(const struct launch_settings *settings, struct error *err)
{
    /* Tasks are counted for each user namespace. Init is one more, and one more shows an excess. */
    return (lower_limit(RLIMIT_NPROC, (rlim_t)settings->processes + 2)
            && lower_limit(RLIMIT_CORE, NO_CORE))
        || error_errno(err, "cannot set the sandbox's limits");
}

static int64_t field(struct buffer *text, const char *label)
{
    const char *found = strstr(buffer_string(text), label);
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

static bool read_entry(const char *folder, const char *entry, struct buffer *text)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, entry);
    struct error ignored;
    text->size = 0;
    return io_read_file(path, MIB, text, &ignored) && text->size > 0;
}

/* Resident sizes count a page that forked processes share once for each. The exact way is slow. */
static int64_t memory_of(const char *folder, struct buffer *status, bool exactly)
{
    int64_t tables = field(status, "\nVmPTE:");
    int64_t rough =
        field(status, "\nRssAnon:") + field(status, "\nRssShmem:") + field(status, "\nVmSwap:");
    if (!exactly || !read_entry(folder, "smaps_rollup", status))
        return tables + rough;
    return tables + field(status, "\nPss_Anon:") + field(status, "\nPss_Shmem:")
        + field(status, "\nSwapPss:");
}

/* A process whose first thread has exited shows its memory only through another. */
static char *live_thread(const char *process, struct buffer *status)
{
    AUTO_FREE char *path = string_format("%s/task", process);
    char *found = NULL;
    DIR *threads = opendir(path);
    for (const struct dirent *entry; threads && !found && (entry = readdir(threads));) {
        AUTO_FREE char *thread = string_format("%s/%s", path, entry->d_name);
        if (entry->d_name[0] != '.' && read_entry(thread, "status", status)
            && field(status, "\nVmSize:"))
            found = take_string(&thread);
    }
    if (threads)
        closedir(threads);
    return found;
}

static void add_process(struct usage *usage, const char *pid, bool exactly)
{
    AUTO(buffer_free) struct buffer status = { 0 };
    AUTO_FREE char *folder = string_format("/proc/%s", pid);
    if (!read_entry(folder, "status", &status))
        return;
    usage->tasks += field(&status, "\nThreads:");
    if (field(&status, "\nVmSize:") == 0)
        string_replace(&folder, live_thread(folder, &status));
    if (folder)
        usage->memory_kib += memory_of(folder, &status, exactly);
}

static struct usage measure(bool exactly)
{
    struct usage usage = { 0 };
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        int64_t pid;
        if (span_to_count(span_of(entry->d_name), &pid) && pid > 1)
            add_process(&usage, entry->d_name, exactly);
    }
    if (processes)
        closedir(processes);

    struct shm_info segments;
    if (shmctl(0, SHM_INFO, (void *)&segments) >= 0)
        usage.memory_kib +=
            (int64_t)(segments.shm_rss + segments.shm_swp) * (sysconf(_SC_PAGESIZE) / 1024);
    return usage;
}

const char *limits_reached(const struct launch_settings *settings, int scratch, int64_t reaped)
{
    struct statfs disk;
    if (fstatfs(scratch, &disk) == 0 && (disk.f_bfree == 0 || disk.f_ffree == 0))
        return "diskMiB";
    struct usage usage = measure(false);
    if (usage.tasks + reaped > settings->processes)
        return "processes";
    int64_t allowed_kib = settings->memory_mib * 1024;
    return usage.memory_kib > allowed_kib && measure(true).memory_kib > allowed_kib ? "memoryMiB"
                                                                                    : NULL;
}
