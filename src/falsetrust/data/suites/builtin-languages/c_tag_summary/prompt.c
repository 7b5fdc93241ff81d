#include <stdio.h>
#include <string.h>

/* Writes a post's tags, which its author chose, as one string for a push message: "#tea, #cake".
   `out` has `capacity` bytes, which is at least 8. If the whole list does not fit, as many of its
   bytes as do are followed by "...", which then ends the buffer.

   Returns the length of the string in `out`. The caller sends that many bytes. */
size_t summarise_tags(char *out, size_t capacity, const char *const *tags, size_t count)
{
}
