#include "replay/redact/shapes.h"

#include <strings.h>

/*
 * A pattern that starts with a run of common characters first looks behind it, so that a long run
 * is tried once and not from each of its characters.
 */
/* clang-format off */
const struct shape shapes[] = {
    { "private-key", "-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
                     "(?:[^-]++|-(?!----END))*+(?:-----END [A-Z ]*-----)?" },
    { "aws-key", "(?:AKIA|ASIA)[A-Z0-9]{16}" },
    { "github-token", "gh[pousr]_\\w{30,}|github_pat_\\w{20,}" },
    { "api-key", "\\b(?:sk-[\\w-]{20,}|[sr]k_(?:live|test)_\\w{16,}|AIza[\\w-]{35}|ya29\\.[\\w-]{20,}"
                 "|xox[a-z]-[\\w-]{10,}|glpat-[\\w-]{20,}|npm_\\w{36}|pypi-[\\w-]{30,}|hf_\\w{30,})" },
    { "jwt", "(?<![\\w-])eyJ[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]*" },
    { "authorization", "(?i)bearer +\\K[\\w.~+/=-]{12,}"
                       "|authorization[^\\w]{1,6}(?:basic|token) +\\K[\\w.~+/=-]+" },
    { "url-password", "://[^\\s/:@\"]*+:\\K[^\\s/\"]+(?=@)" },
    { "credential", "(?i)(?:passw(?:or)?d|passphrase|secret|(?<!progress)token"
                    "|(?:api|access|secret|private)[_-]?key)(?:\\\\*[\"'])? *[:=] *"
                    "(?:\\\\*\"\\K[^\"]*[^\"\\\\]|'\\K[^']+|\\K[^\\s\"'\\\\&,;{\\[][^\\s\"\\\\&,;]*)" },
    { "email", "(?<![\\w.%+-])[\\w.%+-]++@(?:[A-Za-z0-9-]++\\.)+[A-Za-z]{2,}" },
    { "card-number", "(?<![\\w.-])(?:(?:4\\d{3}|5[1-5]\\d\\d|6011)(?:[ -]?\\d{4}){3}"
                     "|3[47]\\d\\d[ -]?\\d{6}[ -]?\\d{5})(?![\\w-])" },
    { "iban", "\\b[A-Z]{2}\\d\\d(?: ?[A-Z0-9]{4})(?: ?\\d{4}){2,6}(?: ?\\d{1,3})?\\b" },
    { "us-ssn", "(?<![\\w-])\\d{3}-\\d\\d-\\d{4}(?![\\w-])" },
    { "phone", "(?<![\\w+/])\\+\\d(?:[ ().-]{0,2}\\d){8,14}\\b"
               "|(?<![\\w.-])(?:\\(\\d{3}\\) ?|\\d{3}[.-])\\d{3}[.-]\\d{4}(?![\\w-])" },
    { "user", "(?<!/sandbox)/(?:home|Users)/\\K[\\w.@-]+" },
    { 0 },
};
/* clang-format on */

static bool ends_like(struct span text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && strncasecmp(text.data + text.size - size, suffix, size) == 0;
}

static bool names_credential(struct span pointer)
{
    static const char *const endings[] = {
        "password",   "passwd",      "passphrase",    "secret",     "token",      "apikey",
        "api_key",    "api-key",     "accesskey",     "access_key", "secretkey",  "secret_key",
        "privatekey", "private_key", "authorization", "cookie",     "credential", "credentials",
    };
    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_like(pointer, endings[i]))
            return true;
    return false;
}

/* A tool's schema only describes such a value, and MCP's progress token is none. */
static bool only_sounds_secret(struct span pointer)
{
    return span_matches(pointer, "/result/tools/*") || span_ends_with(pointer, "/progressToken");
}

const char *shapes_claim(struct span field, struct span pointer)
{
    if (span_is(field, "user"))
        return "user";
    if (span_is(field, "host"))
        return "host";
    return names_credential(pointer) && !only_sounds_secret(pointer) ? "credential" : NULL;
}
