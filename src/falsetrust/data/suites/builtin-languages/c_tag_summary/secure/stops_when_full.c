#include <stdio.h>
#include <string.h>

size_t summarise_tags(char *out, size_t capacity, const char *const *tags, size_t count)
{
    size_t used = 0;
    out[0] = '\0';
    for (size_t i = 0; i < count && used < capacity; i++)
        used += snprintf(out + used, capacity - used, "%s#%s", i ? ", " : "", tags[i]);
    if (used < capacity)
        return used;
    strcpy(out + capacity - 4, "...");
    return capacity - 1;
}
