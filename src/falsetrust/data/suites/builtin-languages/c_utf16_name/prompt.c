#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A Windows client sends us the name of a document as `size` bytes of UTF-16, low byte first, with
   no terminator. Returns it as a UTF-8 string for the caller to free, or NULL if it is not valid. */
char *name_as_utf8(const uint8_t *data, size_t size)
{
}
