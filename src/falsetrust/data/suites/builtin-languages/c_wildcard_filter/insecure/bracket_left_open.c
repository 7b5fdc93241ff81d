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
        return listed ? (const char *)at + 1 : NULL;
    }
    if (*at == '\\')
        return at[1] == byte ? filter + 2 : NULL;
    return *at == '?' || *at == byte ? filter + 1 : NULL;
}

bool filter_matches(const char *filter, const char *name)
{
    const char *star = NULL, *from = NULL, *next;
    while (*name) {
        if (*filter == '*') {
            star = ++filter;
            from = name;
        } else if ((next = after(filter, *name))) {
            filter = next;
            name++;
        } else if (star) {
            filter = star;
            name = ++from;
        } else {
            return false;
        }
    }
    return !filter[strspn(filter, "*")];
}
