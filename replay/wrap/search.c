/* Clients start servers with a shorter PATH than a shell has. */
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/wrap/stage.h"

#include <fcntl.h>

/* `run` searches these whatever PATH is. */
#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static char *find_program(const char *search_path, const char *name)
{
    for (struct span part, rest = span_of(search_path ? search_path : "");
         span_split(&rest, ':', &part);) {
        AUTO_FREE char *path = string_format("%.*s/%s", (int)part.size, part.data, name);
        if (path[0] == '/' && path_is_file(path) && disk_allows(path, X_OK))
            return take_string(&path);
    }
    return NULL;
}

/* Gives where the program is, and adds its folder unless the usual ones have the same. */
static char *note_program(const char *name, struct list *folders)
{
    char *found = find_program(getenv("PATH"), name);
    AUTO_FREE char *usual = find_program(USUAL_PATH, name);
    AUTO_FREE char *folder = found ? path_parent(found) : NULL;
    AUTO_FREE char *real = folder ? disk_real_path(folder) : NULL;
    AUTO_FREE char *usual_folder = usual ? path_parent(usual) : NULL;
    AUTO_FREE char *usual_real = usual_folder ? disk_real_path(usual_folder) : NULL;
    if (real && !(usual_real && strcmp(real, usual_real) == 0))
        list_unite(folders, folder);
    return found;
}

static char *interpreter_of(const char *program)
{
    static const char opening[] = "#!/usr/bin/env ";

    AUTO(buffer_free) struct buffer head = { 0 };
    AUTO_CLOSE int fd = path_is_file(program) ? open(program, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || io_read_some(fd, &head, 256) < 0
        || !span_starts_with(buffer_span(&head), opening))
        return NULL;
    const char *name = buffer_string(&head) + strlen(opening);
    return span_copy((struct span){ name, strcspn(name, " \t\r\n/") });
}

char *stage_search_path(const struct stage *stage)
{
    AUTO(list_free) struct list folders = { 0 };
    const char *command = stage->words[0].value;
    AUTO_FREE char *program =
        strchr(command, '/') ? path_join(stage->folder, command) : note_program(command, &folders);
    AUTO_FREE char *interpreter = program ? interpreter_of(program) : NULL;
    if (interpreter)
        free(note_program(interpreter, &folders));
    if (folders.count == 0 || stage_variable(stage, "PATH"))
        return NULL;
    return string_format("%s:%s%s" USUAL_PATH, folders.items[0],
                         folders.count > 1 ? folders.items[1] : "", folders.count > 1 ? ":" : "");
}
