#include "replay/wrap/known.h"

#include "common/path.h"
#include "replay/policy/places.h"

static const struct known_server known_servers[] = {
    { .patterns = { "*server-memory", "*server-memory@*", "*/server-memory/*.js" },
      .data_variable = "MEMORY_FILE_PATH",
      .data_file = "memory.jsonl",
      .data_in_home =
          ".npm/_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*" },
    { .patterns = { "*mcp-server-git", "mcp-server-git@*", "mcp-server-git==*", "mcp_server_git" },
      .commits = true },
};

const char *known_obstacle(const struct entry *entry)
{
    static const char *const elsewhere[] = { "docker",   "docker-*", "podman", "nerdctl",
                                             "kubectl",  "ssh",      "sudo",   "doas",
                                             "flatpak*", "wsl*",     NULL };

    const struct json *type = json_member(entry->object, "type");
    AUTO_FREE char *command = json_copy_text(json_member(entry->object, "command"));
    if (json_text_is(type, "http") || json_text_is(type, "sse")
        || (!json_member(entry->object, "command") && json_member(entry->object, "url")))
        return "it is reached by URL";
    if (!json_member(entry->object, "command"))
        return "it has no command";
    if (command && places_match(span_of(path_name(command)), elsewhere))
        return "its command starts it in a container, on another host or as another user";
    if (json_is_true(json_member(entry->object, "sandboxEnabled")))
        return "the client puts it in a sandbox of its own";
    return NULL;
}

const struct known_server *known_server_of(const struct stage *stage)
{
    for (size_t i = 0; i < stage->command_count; i++) {
        AUTO_FREE char *path = path_join(stage->folder, stage->words[i].value);
        for (size_t k = 0; k < COUNT(known_servers); k++)
            if (places_match(span_of(stage->words[i].value), known_servers[k].patterns)
                && !(strchr(stage->words[i].value, '/') && path_is_folder(path)))
                return &known_servers[k];
    }
    return NULL;
}

size_t known_code_index(const struct stage *stage)
{
    static const char *const runtimes[] = { "node",   "nodejs", "npx",  "npm",     "pnpm",
                                            "tsx",    "bun*",   "deno", "python*", "uv",
                                            "uvx",    "pipx",   "ruby", "php",     "java",
                                            "dotnet", "sh",     "bash", NULL };
    static const char *const before_code[] = { "-*", "run", "exec", "tool", "dlx", NULL };

    size_t at = 1;
    while (at < stage->command_count && places_match(span_of(stage->words[at].value), before_code))
        at++;
    return places_match(span_of(path_name(stage->words[0].value)), runtimes) ? at : 0;
}
