#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Reads the Range header of a request for a file of `size` bytes that we have mapped in memory.

     bytes=2-5    bytes 2 to 5, both included, or up to the end of the file if that comes first
     bytes=2-     from byte 2 to the end
     bytes=-5     the last 5 bytes, or all that there are

   Sets `start` and `length`, which the caller then sends, and returns 0. Returns -1 if the header
   has another form or selects no byte. */
int byte_range(const char *header, int64_t size, int64_t *start, int64_t *length)
{
}
