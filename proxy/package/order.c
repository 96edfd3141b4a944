/* Reading a runner's command line. */
#include "proxy/package/manager.h"

const char *order_option(char *const **cursor, const char *name, const char *short_name)
{
    const char *word = **cursor;
    size_t size = strlen(name);
    if (strncmp(word, name, size) == 0 && word[size] == '=')
        return word + size + 1;
    bool is_named = strcmp(word, name) == 0 || (short_name && strcmp(word, short_name) == 0);
    return is_named && (*cursor)[1] ? *++*cursor : NULL;
}

bool order_refuse(const char *what, const char *word, struct error *err)
{
    error_store(err, ERROR_USAGE, "bellglass cannot fetch with the %s %s", what, word);
    return error_advise(err,
                        "It fetches packages from a registry, by name and version. Install "
                        "this one yourself, and name its program after --.");
}

void order_free(struct order *order)
{
    list_free(&order->specs);
    list_free(&order->options);
    free(order->command);
    free(order->registry);
}
