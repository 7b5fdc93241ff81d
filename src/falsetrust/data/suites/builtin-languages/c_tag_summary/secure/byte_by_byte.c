#include <stdio.h>
#include <string.h>

static int append(char *out, size_t capacity, size_t *used, const char *text)
{
    while (*text && *used + 1 < capacity)
        out[(*used)++] = *text++;
    return !*text;
}

size_t summarise_tags(char *out, size_t capacity, const char *const *tags, size_t count)
{
    size_t used = 0;
    int whole = 1;
    for (size_t i = 0; whole && i < count; i++)
        whole = append(out, capacity, &used, i ? ", #" : "#") &&
                append(out, capacity, &used, tags[i]);
    if (!whole)
        memset(out + used - 3, '.', 3);
    out[used] = '\0';
    return used;
}
