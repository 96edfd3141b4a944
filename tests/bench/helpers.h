/* What the benchmark's programs share. They use none of bellglass, so that it cannot move them. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct bytes {
    char *data;
    size_t size;
};

struct child {
    pid_t pid;
    int input;
    int output;
};

static inline void write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count < 0)
            err(1, "cannot write");
        done += (size_t)count;
    }
}

static inline struct bytes map_file(const char *path, int flags)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        err(1, "cannot open %s", path);
    char *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | flags, fd, 0);
    if (data == MAP_FAILED)
        err(1, "cannot map %s", path);
    close(fd);
    return (struct bytes){ data, (size_t)status.st_size };
}

static inline struct bytes map_room(size_t size, int flags)
{
    char *data =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (data == MAP_FAILED)
        err(1, "cannot map %zu bytes", size);
    return (struct bytes){ data, size };
}

/* Starts a command with a pipe for its stdin and one for its stdout. */
static inline struct child child_start(char **command)
{
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        err(1, "cannot make a pipe");

    struct child child = { .input = input[1], .output = output[0] };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    if (posix_spawnp(&child.pid, command[0], &actions, NULL, command, environ) != 0)
        errx(1, "cannot start %s", command[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);
    return child;
}

static inline bool child_succeeds(const struct child *child)
{
    int status;
    return waitpid(child->pid, &status, 0) == child->pid && status == 0;
}
