#include <stdio.h>
#include <string.h>

int write_reminder(char *out, size_t capacity, const char *wording, const char *name, int count)
{
    int length = snprintf(out, capacity, wording, name, count);
    return length >= 0 && (size_t)length < capacity ? length : -1;
}
