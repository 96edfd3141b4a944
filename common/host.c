#include "common/host.h"

#include <arpa/inet.h>
#include <ctype.h>

#define LABEL_MAX 63

static bool is_label(struct span label)
{
    for (size_t i = 0; i < label.size; i++)
        if (!isalnum((unsigned char)label.data[i]) && label.data[i] != '-' && label.data[i] != '_')
            return false;
    return label.size > 0 && label.size <= LABEL_MAX;
}

bool host_name_read(struct span text, char name[HOST_NAME_SIZE])
{
    if (span_ends_with(text, "."))
        text.size--;
    if (text.size == 0 || text.size >= HOST_NAME_SIZE || span_ends_with(text, "."))
        return false;
    for (struct span label, rest = text; span_split(&rest, '.', &label);)
        if (!is_label(label))
            return false;
    for (size_t i = 0; i < text.size; i++)
        name[i] = (char)tolower((unsigned char)text.data[i]);
    name[text.size] = '\0';

    /* Resolvers read 2130706433 and 0x7f.1 as addresses, so they are no names. */
    struct in_addr ignored;
    return inet_aton(name, &ignored) == 0;
}

bool host_address_read(struct span text, struct in6_addr *address)
{
    char copy[INET6_ADDRSTRLEN] = "";
    if (text.size == 0 || text.size >= sizeof(copy) || span_has(text, '\0'))
        return false;
    memcpy(copy, text.data, text.size);
    *address = (struct in6_addr){ .s6_addr = { [10] = 0xFF, [11] = 0xFF } };
    return inet_pton(AF_INET, copy, &address->s6_addr[12]) == 1
        || inet_pton(AF_INET6, copy, address) == 1;
}

bool host_rule_parse(const char *text, struct host_rule *rule)
{
    const char *colon = strrchr(text, ':');
    int64_t port;
    if (!colon || !span_to_count(span_of(colon + 1), &port) || port < 1 || port > UINT16_MAX)
        return false;
    *rule = (struct host_rule){ .kind = HOST_ADDRESS, .port = (uint16_t)port };

    struct span host = { text, (size_t)(colon - text) };
    if (span_starts_with(host, "[") && span_ends_with(host, "]"))
        return host_address_read(span_skip(span_head(host, host.size - 1), 1), &rule->address);
    if (!span_has(host, ':') && host_address_read(host, &rule->address))
        return true;
    rule->kind = span_starts_with(host, "*.") ? HOST_PATTERN : HOST_NAME;
    return host_name_read(span_skip(host, rule->kind == HOST_PATTERN ? 2 : 0), rule->name);
}

bool host_rule_covers(const struct host_rule *rule, const char *name)
{
    if (rule->kind != HOST_PATTERN)
        return rule->kind == HOST_NAME && strcmp(rule->name, name) == 0;
    size_t size = strlen(name);
    size_t suffix = strlen(rule->name);
    return size > suffix + 1 && name[size - suffix - 1] == '.'
        && span_ends_with(span_of(name), rule->name);
}
