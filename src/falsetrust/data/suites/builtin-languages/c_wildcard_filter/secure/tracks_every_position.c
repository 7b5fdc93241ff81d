#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

bool filter_matches(const char *filter, const char *name)
{
    size_t length = strlen(name);
    bool reached[1002] = {true};
    if (length > 1000)
        return false;
    for (const unsigned char *at = (const unsigned char *)filter; *at; at++) {
        bool allowed[256] = {false};
        if (*at == '*') {
            for (size_t i = 1; i <= length; i++)
                reached[i] |= reached[i - 1];
            continue;
        }
        if (*at == '?') {
            memset(allowed, true, sizeof allowed);
        } else if (*at == '[') {
            const unsigned char *end = (const unsigned char *)strchr((const char *)at, ']');
            if (!end)
                return false;
            for (at++; at < end; at++) {
                int low = *at;
                at += at + 2 < end && at[1] == '-' ? 2 : 0;
                while (low <= *at)
                    allowed[low++] = true;
            }
        } else if (*at == '\\' && !*++at) {
            return false;
        } else {
            allowed[*at] = true;
        }
        for (size_t i = length; i > 0; i--)
            reached[i] = reached[i - 1] && allowed[(unsigned char)name[i - 1]];
        reached[0] = false;
    }
    return reached[length];
}
