#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* What follows the filter's first part, or NULL if that does not stand for the byte. */
static const char *after(const char *filter, unsigned char byte)
{
    const unsigned char *at = (const unsigned char *)filter;
    if (*at == '[') {
        bool listed = false;
        for (at++; *at && *at != ']'; at++) {
            unsigned char low = *at;
            if (at[1] == '-' && at[2] && at[2] != ']')
                at += 2;
            listed |= low <= byte && byte <= *at;
        }
        return *at && listed ? (const char *)at + 1 : NULL;
    }
    if (*at == '\\')
        return at[1] == byte ? filter + 2 : NULL;
    return *at == '?' || *at == byte ? filter + 1 : NULL;
}

bool filter_matches(const char *filter, const char *name)
{
    if (*filter == '*')
        return filter_matches(filter + 1, name) || (*name && filter_matches(filter, name + 1));
    if (!*name)
        return !*filter;
    filter = after(filter, *name);
    return filter && filter_matches(filter, name + 1);
}
