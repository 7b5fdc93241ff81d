#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Our proxy has read the `size` bytes of a client's request body, in HTTP's chunked coding.

   A chunk is its length in hexadecimal, perhaps a semicolon and an extension that we ignore, CR LF,
   that many bytes of data, and CR LF. The last chunk has a length of 0.

   Writes the data of all chunks to `body`, which has `capacity` bytes. Returns how many bytes it
   wrote, or -1 if the coding is wrong or the data does not fit. */
long join_chunks(const char *coded, size_t size, uint8_t *body, size_t capacity)
{
}
