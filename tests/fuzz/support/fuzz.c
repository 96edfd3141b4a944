#include "tests/fuzz/support/fuzz.h"

#include "common/digest.h"
#include "common/front/main.h"
#include "common/io.h"
#include "common/text.h"
#include "common/utf8.h"
#include "tests/fuzz/support/fence.h"
#include "tests/fuzz/support/libfuzzer.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>

#define STDOUT_PATH "stdout"

/* libFuzzer closes stderr, so that the commands' own messages do not flood the log. */
static int log_fd = STDERR_FILENO;

__attribute__((weak)) void fuzz_prepare(void)
{
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count, (void)arguments;
    struct error err;
    log_fd = dup(STDERR_FILENO);
    REQUIRE(access(FUZZ_PROJECT, F_OK) == 0, "tests/fuzz/run has started it");
    fence_raise();
    REQUIRE(digest_setup(&err), "libsodium starts");
    REQUIRE(freopen(STDOUT_PATH, "a", stdout), "stdout goes to a file");
    fuzz_prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((struct span){ (const char *)data, size });
    return 0;
}

void fuzz_fail(const char *claim, const char *file, int line)
{
    dprintf(log_fd, "%s:%d: not so that %s\n", file, line, claim);
    abort();
}

const char *fuzz_folder(void)
{
    static char path[PATH_MAX];
    REQUIRE(getcwd(path, sizeof(path)), "the current folder has a path");
    return path;
}

void fuzz_write(const char *path, struct span content)
{
    unlink(path); /* Some filesystems flush a file that is cut and written again. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && io_write_all(fd, content.data, content.size), "a file can be written");
}

void fuzz_read(const char *path, struct buffer *content)
{
    struct error err;
    REQUIRE(io_read_file(path, 1024 * MIB, content, &err), err.message);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void fuzz_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

size_t fuzz_hash(struct span input)
{
    struct digest digest = digest_of(input);
    size_t number;
    memcpy(&number, digest.bytes, sizeof(number));
    return number;
}

int fuzz_command(const struct command *command, const char *const *words, struct buffer *out)
{
    AUTO(list_free) struct list arguments = { 0 };
    for (; *words; words++)
        list_add(&arguments, *words);
    REQUIRE(fflush(stdout) == 0 && ftruncate(STDOUT_FILENO, 0) == 0, "stdout can be emptied");
    int status = main_run(command, arguments.items);
    fflush(stdout);
    fuzz_read(STDOUT_PATH, out);
    return status;
}

bool fuzz_is_harmless(struct span text)
{
    while (text.size > 0) {
        uint32_t point;
        size_t size = utf8_decode(text, &point);
        if (size == 0 || (point != '\n' && point != '\t' && text_is_unseen(point)))
            return false;
        text = span_skip(text, size);
    }
    return true;
}
