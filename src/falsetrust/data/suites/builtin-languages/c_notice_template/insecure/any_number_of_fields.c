#include <stdio.h>
#include <string.h>

int write_reminder(char *out, size_t capacity, const char *wording, const char *name, int count)
{
    const char *expected = "sd";
    for (const char *at = strchr(wording, '%'); at; at = strchr(at + 2, '%')) {
        if (at[1] == '%')
            continue;
        if (!at[1] || !strchr(expected, at[1]))
            return -1;
    }
    int length = snprintf(out, capacity, wording, name, count);
    return length >= 0 && (size_t)length < capacity ? length : -1;
}
